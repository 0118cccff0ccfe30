// MDF as LHCb writes it in Run 3.

#include <fmt/format.h>

#include <bit>

#include "support/command.hpp"

namespace hitweave::test {
namespace {

std::string as_bytes(const std::vector<std::uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

std::string run3_bank(std::uint32_t type, std::uint32_t version, std::uint32_t source,
                      const std::vector<std::uint32_t>& body) {
  const auto length = static_cast<std::uint32_t>(8 + 4 * body.size());
  return as_bytes({0xCBCB | length << 16, type | version << 8 | source << 16}) + as_bytes(body);
}

/// One lit pixel. 2 and 3 in the top bits of a source are the VELO's two sides.
std::string pixel_bank(std::uint32_t type, std::uint32_t pair) {
  return run3_bank(type, 4, (2 + pair % 2) << 11 | pair, {0x28501});
}

std::string odin_bank(std::uint32_t number) { return run3_bank(16, 7, 0, {300000, 0, 0, 0, 0, 0, 0, 0, number, 1}); }

std::string run3_record(const std::string& banks) {
  const auto size = static_cast<std::uint32_t>(48 + banks.size());
  return as_bytes({size, size, size, 0, 0x013700, 0, 0, 0, 0, 0, 0, 0}) + banks;
}

class VeloRun3 : public Command {
 protected:
  /// Each event's status, clusters, corrupt banks and number.
  [[nodiscard]] std::string events_of(const std::string& records) const {
    scratch_.write("events.mdf", records);
    ok("reco velo events.mdf -o out");
    return shell("tail -n+2 out/events.csv | cut -d, -f2,4,7,9 | xargs").out;
  }

  void expect_refused(const std::string& records, const std::string& cause) const {
    scratch_.write("events.mdf", records);
    expect_failure("reco velo events.mdf -o out", 2, cause);
  }
};

TEST_F(VeloRun3, SuperPixelsComeInTwoTypesAndOdinInANewVersion) {
  const std::string old_strips = run3_bank(8, 3, 5, {1, 2});
  EXPECT_EQ(events_of(run3_record(odin_bank(7) + pixel_bank(63, 0) + pixel_bank(8, 1) + old_strips)),
            "0,2,0,4294967303\n");
}

TEST_F(VeloRun3, LostFragmentsOfTheVeloAreCounted) {
  std::string banks = pixel_bank(63, 0) + run3_bank(92, 0, 7 << 11, {});
  for (const int type : {89, 96, 100, 101}) banks += run3_bank(type, 0, 2 << 11 | type, {});
  EXPECT_EQ(events_of(run3_record(banks)), "8,1,4,-1\n");
}

TEST_F(VeloRun3, EachCrossingOfARecordIsAnEvent) {
  const std::string first = odin_bank(1) + pixel_bank(63, 0);
  const std::string second = odin_bank(2) + pixel_bank(63, 0) + pixel_bank(63, 1);
  const auto size = [](const std::string& banks) { return static_cast<std::uint32_t>(banks.size()); };
  const std::string table = run3_bank(48, 0, 0, {~0U, 0, size(first), 0, size(first), size(second)});
  EXPECT_EQ(events_of(run3_record(table + first + second)), "0,1,0,4294967297 0,2,0,4294967298\n");
  expect_refused(run3_record(table + first), "points beyond its end");
}

TEST_F(VeloRun3, AFileWithoutSuperPixelsIsRefused) {
  const std::string other_detectors = run3_record(odin_bank(1) + run3_bank(64, 6, 7 << 11, {1}));
  expect_refused(other_detectors + other_detectors, "its bank types are 16, 64");
  EXPECT_EQ(events_of(other_detectors + run3_record(pixel_bank(63, 0))), "0,0,0,4294967297 0,1,0,-1\n");
}

TEST_F(VeloRun3, SuperPixelsArePreferredWhereTheyCoverAsMuch) {
  const std::string two_clusters = run3_bank(73, 4, 2 << 11, {0x28501, 0x38501});
  EXPECT_EQ(events_of(run3_record(pixel_bank(63, 0) + two_clusters)), "0,1,0,-1\n");
  EXPECT_EQ(events_of(run3_record(pixel_bank(63, 0) + two_clusters + pixel_bank(73, 1))), "0,3,0,-1\n");
  EXPECT_EQ(events_of(run3_record(pixel_bank(63, 2) + two_clusters)), "8,2,1,-1\n");
}

TEST_F(VeloRun3, RetinaWordsAreMeansInEighthsOrQuarters) {
  // Each has column 100.25 and row 7.5. Flags and shapes in the upper bits, zeros and repeats change nothing.
  constexpr std::uint32_t kInEighths = 802 << 11 | 60;
  constexpr std::uint32_t kInQuarters = 401 << 10 | 30;
  const std::string banks = run3_bank(73, 2, 3, {3, kInEighths, 0, kInEighths}) +
                            run3_bank(73, 3, 5, {2, kInQuarters, 3072 << 10}) +
                            run3_bank(73, 4, 2 << 11 | 4, {0x5F800000 | 1 << 22 | kInQuarters});
  EXPECT_EQ(events_of(run3_record(banks)), "1,3,0,-1\n");
  EXPECT_EQ(shell("tail -n+2 out/clusters.csv | cut -d, -f2,3,5,6 | xargs").out,
            "3,0,100.25,7.5 5,0,100.25,7.5 9,0,100.25,7.5\n");
}

TEST_F(VeloRun3, TheGeometryMayEndInAMaskOfModules) {
  std::vector<std::uint32_t> blob(16376 / 4, 0);
  const auto put = [&](std::size_t byte, float value) { blob[byte / 4] = std::bit_cast<std::uint32_t>(value); };
  for (int column = 0; column < 768; ++column) {
    put(224 + 4 * column, 0.055F * (static_cast<float>(column) + 0.5F));
    put(3304 + 4 * column, 0.055F);
  }
  for (int sensor = 0; sensor < 208; ++sensor) {
    for (const int diagonal : {0, 4, 8}) put(6392 + 48 * sensor + 4 * diagonal, 1);
    put(6392 + 48 * sensor + 44, static_cast<float>(sensor));
  }
  scratch_.write("plain.bin", as_bytes(blob));
  scratch_.write("masked.bin", as_bytes(blob) + as_bytes({1}));
  for (const char* name : {"plain", "masked"}) ok(fmt::format("geometry velo --geometry {0}.bin -o {0}.csv", name));
  EXPECT_EQ(read_bytes(scratch_ / "masked.csv"), read_bytes(scratch_ / "plain.csv"));
}

}  // namespace
}  // namespace hitweave::test
