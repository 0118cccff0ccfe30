#include <fmt/format.h>

#include "support/files.hpp"
#include "support/tables.hpp"
#include "velo/sample.hpp"

namespace hitweave::test {
namespace {

class VeloFpga : public testing::Test {
 protected:
  void SetUp() override {
    for (const DeviceInfo& device : list_devices()) {
      if (device.backend != Backend::fpga || device.problem.empty()) continue;
      fmt::print("Skipping VeloFpga.{}: {}\n", testing::UnitTest::GetInstance()->current_test_info()->name(),
                 device.problem);
      GTEST_SKIP();
    }
  }

  static void expect_the_cpus_result(const std::vector<RawWords>& events) {
    Conditions conditions = velo_conditions({{"method", "mask"}});
    conditions.tables["mask"] = {"mask", {{"sensor", std::vector{17}}}};
    EXPECT_TRUE(same_bits(run_raw(events, conditions, {Backend::fpga}), run_raw(events, conditions, {Backend::cpu})));
  }
};

TEST_F(VeloFpga, GivesTheCpusResultForUsualEmptyAndCorruptEvents) {
  const std::vector<Picture> usual = simulate_velo(3);
  RawWords corrupt = raw_of(usual[2]);
  corrupt[place_of_bank(corrupt, 3)] = 2 << 16 | 4;
  corrupt[place_of_bank(corrupt, 9) + 1] += 1;
  corrupt.back() |= 511 << 14;
  expect_the_cpus_result(
      {{}, raw_of(usual[0]), raw_of({}), raw_of(usual[1], 4), corrupt, {7}, raw_of({{5, 1, 1}}), {}});
}

TEST_F(VeloFpga, DoesNotDeadlockWhenEveryPipeIsFull) {
  Picture full = random_picture(0, 768, 256, 1, 0);
  for (int sensor = 1; sensor < 20; ++sensor) {
    const Picture crowded = random_picture(sensor, 100, 256, 0.15, sensor);
    full.insert(full.end(), crowded.begin(), crowded.end());
  }
  expect_the_cpus_result({raw_of(full), {}, raw_of(full, 4)});
}

TEST_F(VeloFpga, SaysWhatItCannotDo) {
  EXPECT_REFUSAL(run_raw({}, velo_conditions(), {Backend::fpga}), "only method=mask");
  EXPECT_REFUSAL(run_pixels({{{0, 1, 1}}}, velo_conditions({{"method", "mask"}}), {Backend::fpga}), "raw banks");
  EXPECT_REFUSAL(Reconstructor("ft", default_conditions("ft"), {Backend::fpga}), "no design for ft");
}

}  // namespace
}  // namespace hitweave::test
