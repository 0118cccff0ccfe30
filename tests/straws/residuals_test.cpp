// The table `residuals` of the three straw trackers.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "detectors/registry.hpp"
#include "quality/statistics.hpp"
#include "straws/stand.hpp"
#include "support/devices.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

struct Tracker {
  std::string detector;
  bool is_stream;
  double efficiency;

  [[nodiscard]] Conditions conditions(const Changes& changes = {}) const {
    const Changes stream{{"simulate.stream", true}, {"simulate.dead_time", false}, {"simulate.burst_events", 5}};
    return conditions_of(detector_named(detector),
                         with(with({{"simulate.efficiency", efficiency}}, is_stream ? stream : Changes()), changes));
  }
};

void PrintTo(const Tracker& own, std::ostream* out) { *out << own.detector << (own.is_stream ? "_stream" : ""); }

std::vector<Tracker> trackers() {
  return {{"straws", false, 0.93}, {"ft", false, 0.93}, {"ft", true, 0.93}, {"stt", false, 0.93}, {"stt", true, 0.93}};
}

/// One column of the rows that pass a test.
template <class Test>
std::vector<double> where(const Table& table, const char* column, Test passes) {
  std::vector<double> values;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (passes(row)) values.push_back(table[column].number(row));
  }
  return values;
}

class Residuals : public testing::TestWithParam<Tracker> {};
INSTANTIATE_TEST_SUITE_P(Of, Residuals, testing::ValuesIn(trackers()), testing::PrintToStringParamName());

TEST_P(Residuals, AreUnbiasedAndCountTheSilentStraws) {
  const Conditions conditions = GetParam().conditions();
  StrawSample sample(GetParam().detector, conditions, GetParam().detector == "straws" ? 600 : 200);
  const Tables result = sample.run(conditions);
  const Table& table = result["residuals"];
  const Batch batch = sample.batch();
  std::vector<double> pulls;
  std::multiset<std::array<std::int64_t, 3>> on_tracks;
  double crossed = 0;
  double silent = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto value = [&](const char* name) { return table[name].number(row); };
    const std::int64_t hit = table["hit"].integer(row);
    crossed += std::abs(value("distance_cm")) < 0.4 ? 1 : 0;
    silent += std::abs(value("distance_cm")) < 0.4 && hit < 0 ? 1 : 0;
    ASSERT_EQ(std::isnan(value("residual_cm")), hit < 0);
    if (hit < 0) continue;
    const std::int64_t event = table["event"].integer(row);
    ASSERT_EQ(sample.hits()["straw"].number(hit + (GetParam().is_stream ? 0 : batch.event_offsets[event])),
              value("straw"));
    ASSERT_NEAR(value("side") * value("radius_cm") - value("distance_cm"), value("residual_cm"),
                1e-5 + 1e-6 * std::abs(value("residual_cm")));
    if (value("on_track") == 0) continue;
    pulls.push_back(value("residual_cm") / value("sigma_cm"));
    on_tracks.insert({event, table["track"].integer(row), hit});
  }
  EXPECT_GT(pulls.size(), 5000);
  EXPECT_NEAR(quality::width(pulls).value(), 1, 0.07);
  EXPECT_NEAR(silent / crossed, 1 - GetParam().efficiency, 0.015);

  std::multiset<std::array<std::int64_t, 3>> listed;
  const Table& links = result["track_hits"];
  for (std::size_t row = 0; row < links.rows(); ++row)
    listed.insert({links["event"].integer(row), links["track"].integer(row), links["hit"].integer(row)});
  EXPECT_EQ(on_tracks, listed);
}

TEST_P(Residuals, ChangeNoOtherTableAndDoNotDependOnTheBunches) {
  const Tracker& own = GetParam();
  StrawSample sample(own.detector, own.conditions(), 60);
  Tables result = Reconstructor(own.detector, own.conditions(),
                                {.backend = Backend::cpu, .tables = {"tracks", "track_hits", "residuals"}})
                      .run(sample.batch());
  result.tables.pop_back();
  EXPECT_EQ(result.tables[1].columns.back().name(), "n_residuals");
  result.tables[1].columns.pop_back();
  EXPECT_TRUE(same_bits(result, Reconstructor(own.detector, own.conditions(), {Backend::cpu}).run(sample.batch())));
  if (!own.is_stream) return;
  EXPECT_TRUE(same_bits(sample.run(own.conditions()), sample.run(own.conditions({{"stream.bunch_hits", 256}}))));
}

/// A biased residual would show half of it. Hits near the wire change their side, which hides a tenth.
TEST(ResidualsOfALayer, ShowItsShiftWithItsSign) {
  constexpr double kShiftCm = 0.02;
  for (const auto& [detector, layer] : {std::pair("straws", 1), std::pair("ft", 17)}) {
    const Conditions drawn = conditions_of(detector_named(detector), {});
    Conditions real = drawn;
    real.tables["alignment"] = {"alignment", {{"layer", std::vector{layer}}, {"shift_cm", std::vector{kShiftCm}}}};
    const Table table = StrawSample(detector, real, 1500).run(drawn)["residuals"];
    const auto is_its_own = [&, label = layer](std::size_t row) {
      return table["layer"].integer(row) == label && table["on_track"].integer(row) != 0 &&
             table["radius_cm"].number(row) > 0.08;
    };
    EXPECT_NEAR(quality::median(where(table, "residual_cm", is_its_own)).value(), -kShiftCm, 0.004) << detector;
  }
}

using ResidualKernels = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(ResidualKernels);

TEST_P(ResidualKernels, GiveTheBitsOfPortableCode) {
  for (const Tracker& own : trackers()) {
    StrawSample sample(own.detector, own.conditions(), 6);
    const Tables result = sample.run(own.conditions(), options());
    EXPECT_GT(result["residuals"].rows(), 50) << own.detector;
    EXPECT_TRUE(same_bits(result, sample.run(own.conditions(), {.backend = Backend::cpu, .isa = Isa::scalar})))
        << own.detector;
  }
}

}  // namespace
}  // namespace hitweave::test
