// What holds for the stream of the Forward Tracker, and for that of both trackers. tests/stt has the STT's own.

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/keys.hpp"
#include "hitweave/panda.hpp"
#include "hitweave/status.hpp"
#include "straws/sample.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

/// It has no pause, so that every cut goes through tracks.
const StreamSample& sample_of(const std::string& detector) {
  static const StreamSample ft("ft", 500, {{"simulate.pause_ns", 0.0}});
  static const StreamSample both("panda", 500, {{"simulate.pause_ns", 0.0}, {"simulate.lambdas", 0.3}});
  return detector == "ft" ? ft : both;
}

const Tables& expected_of(const std::string& detector) {
  static std::map<std::string, Tables> results;
  const StreamSample& sample = sample_of(detector);
  if (!results.contains(detector))
    results[detector] = sample.run(sample.signals(), {}, {.backend = Backend::cpu, .threads = 1, .isa = Isa::scalar});
  return results[detector];
}

/// Over the parts of a chain.
std::int64_t count_of(const Tables& result, const std::string& ending) {
  std::int64_t sum = 0;
  for (const Column& column : result["events"].columns) sum += column.name().ends_with(ending) ? column.integer(0) : 0;
  return sum;
}

std::int64_t late_in(const Tables& result) { return count_of(result, "out_of_order") + count_of(result, "set_aside"); }

class StrawStreamKernels : public OnDevice {};
HITWEAVE_ON_EVERY_DEVICE(StrawStreamKernels);

TEST_P(StrawStreamKernels, SetsAsideWhatIsLateWildOrUnknown) {
  for (const char* detector : {"ft", "panda"}) {
    const StreamSample& sample = sample_of(detector);
    const Signals clean(sample.signals().begin(), sample.signals().begin() + 5500);
    Signals dirty = clean;
    const auto put = [&](int row, Signal signal) { dirty.insert(dirty.begin() + row, signal); };
    put(5000, {100, clean[5000].time_ns - 2500});
    put(2047, {100, 1e12});
    put(1500, {100, std::nan("")});
    put(20, {70000, clean[20].time_ns});
    put(10, {0, clean[10].time_ns});
    const Tables result = sample.run(dirty, {}, options());
    EXPECT_EQ(result["events"]["status"].integer(0), status::kBadHits) << detector;
    EXPECT_EQ(result["events"]["n_hits"].integer(0), dirty.size());
    EXPECT_EQ(late_in(result), 2);
    EXPECT_EQ(count_of(result, "bad_value"), 1);
    EXPECT_EQ(count_of(result, "unknown_straw"), 2);
    EXPECT_TRUE(same_bits(found_in(result), found_in(sample.run(clean)))) << detector;
  }
}

TEST_P(StrawStreamKernels, FlagsAFlashOfEveryStrawAndGoesOn) {
  for (const char* detector : {"ft", "panda"}) {
    const StreamSample& sample = sample_of(detector);
    const Signals clean(sample.signals().begin(), sample.signals().begin() + 3000);
    for (const auto& [straws, status] : {std::pair(4000, status::kTooComplex), {12224, status::kTooManyHits}}) {
      Signals flashed;
      for (int straw = 1; straw <= straws; ++straw) flashed.push_back({straw, -3000 + straw * 37 % 100 * 1.0});
      flashed.insert(flashed.end(), clean.begin(), clean.end());
      const Tables result = sample.run(flashed, {}, options());
      EXPECT_EQ(result["events"]["status"].integer(0) & status, status) << detector << straws;
      EXPECT_GT(count_of(result, "tracks"), 20);
      if (status == status::kTooComplex) {
        EXPECT_TRUE(same_bits(found_in(result), found_in(sample.run(clean))));
      }
    }
  }
}

class StrawStream : public testing::TestWithParam<std::string> {
 protected:
  const StreamSample& sample_ = sample_of(GetParam());
  const Tables& expected_ = expected_of(GetParam());
  Signals signals_ = sample_.signals();
  Reconstructor reconstructor_ = sample_.reconstructor();
};
INSTANTIATE_TEST_SUITE_P(Of, StrawStream, testing::Values("ft", "panda"), [](const auto& test) { return test.param; });

TEST_P(StrawStream, ReportsTracksInTheOrderOfTime) {
  for (const Table& table : expected_.tables) {
    if (table.find("t0_ns") == nullptr) continue;
    EXPECT_GT(table.rows(), 400);
    EXPECT_TRUE(std::ranges::is_sorted(numbers(table["t0_ns"]))) << table.name;
  }
  EXPECT_TRUE(all_finite(expected_));
}

TEST_P(StrawStream, DoesNotDependOnThePieces) {
  for (const std::vector<std::size_t>& pieces : {std::vector<std::size_t>{7}, {255, 0, 256, 257}, {30000, 3, 11000}})
    EXPECT_TRUE(same_bits(sample_.run(reconstructor_, signals_, pieces), expected_));
}

TEST_P(StrawStream, DoesNotDependOnBunchesWindowOrMemory) {
  for (const int hits : {256, 4096})
    EXPECT_TRUE(same_bits(sample_.run(signals_, {{"stream.bunch_hits", hits}}), expected_));
  const Options tight{.backend = Backend::cpu, .memory_bytes = 100 << 20};
  EXPECT_TRUE(same_bits(sample_.run(signals_, {{"stream.window_ns", 300.0}}, tight), expected_));
}

TEST_P(StrawStream, DoesNotDependOnTheOrderWithinTheWindow) {
  const auto arrival = [](const Signal& own) { return own.time_ns + own.channel * 977 % 2400; };
  std::ranges::stable_sort(signals_, {}, arrival);
  EXPECT_TRUE(same_bits(found_in(sample_.run(reconstructor_, signals_, {5000})), found_in(expected_)));
}

TEST_P(StrawStream, TheCompactFormGivesTheSameAcrossAWrapOfItsCounter) {
  for (Signal& signal : signals_) signal.time_ns += 0x1p28 - 12000;
  const Tables plain = sample_.run(signals_);
  EXPECT_EQ(count_of(plain, "tracks"), count_of(expected_, "tracks"));
  for (const std::size_t piece : {1000, 100000})
    EXPECT_TRUE(same_bits(sample_.run(reconstructor_, signals_, {piece}, true), plain));
}

TEST_P(StrawStream, LosesNothingHoursIntoARun) {
  constexpr double kFiveHours = 0x1p44;
  for (Signal& signal : signals_) signal.time_ns += kFiveHours;
  Tables result = sample_.run(signals_);
  for (Table& table : result.tables) {
    if (table.find("t0_ns") == nullptr) continue;
    const std::vector<double> expected = numbers(expected_[table.name]["t0_ns"]);
    ASSERT_EQ(table.rows(), expected.size());
    for (std::size_t row = 0; row < expected.size(); ++row)
      ASSERT_NEAR(std::exchange(table["t0_ns"].values<double>()[row], expected[row]) - kFiveHours, expected[row],
                  0.003);
  }
  EXPECT_TRUE(same_bits(result, expected_));
}

TEST_P(StrawStream, ABurstOfBadStampsCostsOnlyItself) {
  Signals without = signals_;
  without.erase(without.begin() + 3600, without.begin() + 3900);
  for (Signal& signal : std::span(signals_).subspan(3600, 300)) signal.time_ns += 0x1p34;
  const Tables result = sample_.run(reconstructor_, signals_, {9001, 1, 300});
  EXPECT_EQ(late_in(result), 300);
  EXPECT_TRUE(same_bits(found_in(result), found_in(sample_.run(without))));
}

TEST_P(StrawStream, ARestartBeginsAnotherStream) {
  Signals twice = signals_;
  twice.insert(twice.end(), signals_.begin(), signals_.end());
  const Tables result = sample_.run(reconstructor_, twice, {20000});
  EXPECT_THAT(reconstructor_.stream_timing().restarts, testing::ElementsAre(signals_.size()));
  for (const Table& table : std::span(result.tables).subspan(1))
    EXPECT_EQ(table.rows(), 2 * expected_[table.name].rows()) << table.name;
}

TEST_P(StrawStream, RunsOnInConstantMemory) {
  Reconstructor own = sample_.reconstructor({}, {.backend = Backend::cpu, .threads = 1});
  const auto memory_after = [&](int copies) {
    Signals repeated;
    for (int copy = 0; copy < copies; ++copy) {
      for (const Signal& signal : signals_) repeated.push_back({signal.channel, signal.time_ns + copy * 0x1p16});
    }
    EXPECT_EQ(count_of(sample_.run(own, repeated, {100000}), "tracks"), copies * count_of(expected_, "tracks"));
    return own.working_memory();
  };
  const std::size_t early = memory_after(5);
  EXPECT_LE(memory_after(15), early + early / 4);
}

}  // namespace
}  // namespace hitweave::test
