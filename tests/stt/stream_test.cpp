// A stream gives the same tracks however it is cut, ordered or shifted in time.

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/keys.hpp"
#include "stt/sample.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;

/// About 60,000 hits without a pause, so that every cut goes through tracks. Times are whole ticks.
const SttHits& long_stream() {
  static const SttHits hits = [] {
    SttHits own = simulate_stream(1000, {{"simulate.pause_ns", 0.0}}).events[0];
    for (SttHit& hit : own) hit.value = std::round(hit.value * 64) / 64;
    return own;
  }();
  return hits;
}

const Tables& long_result() {
  static const Tables result =
      run_stream(long_stream(), stt_conditions(), {.backend = Backend::cpu, .threads = 1, .isa = Isa::scalar});
  return result;
}

SttHits first_hits(std::ptrdiff_t count) { return {long_stream().begin(), long_stream().begin() + count}; }

testing::AssertionResult same_tracks(const Tables& a, const Tables& b) {
  return same_bits({{a["tracks"]}}, {{b["tracks"]}});
}

class SttStreamKernels : public OnDevice {};
HITWEAVE_ON_EVERY_DEVICE(SttStreamKernels);

TEST_P(SttStreamKernels, GivesTheBitsOfPortableCode) {
  stt::Reconstructor reconstructor(stt_conditions(), options());
  EXPECT_TRUE(same_bits(run_stream(reconstructor, long_stream(), {45000}), long_result()));
}

TEST_P(SttStreamKernels, SetsAsideWhatIsLateWildOrUnknown) {
  const SttHits clean = first_hits(6000);
  SttHits dirty = clean;
  const auto put = [&](int row, SttHit hit) { dirty.insert(dirty.begin() + row, hit); };
  dirty.push_back({100, clean.back().value - 2500});
  put(5000, {100, clean[5000].value - 2500});
  put(2047, {100, 1e12});
  put(1500, {100, std::nan("")});
  put(1400, {100, 2e18});
  put(700, {100, -9999});
  put(10, {0, clean[10].value});
  const Tables result = run_stream(dirty, stt_conditions(), options());
  const Table& events = result["events"];
  EXPECT_THAT(numbers(events["status"]), ElementsAre(status::kBadHits));
  EXPECT_THAT(numbers(events["n_hits"]), ElementsAre(dirty.size()));
  EXPECT_THAT(numbers(events["n_out_of_order"]), ElementsAre(4));
  EXPECT_THAT(numbers(events["n_bad_value"]), ElementsAre(2));
  EXPECT_THAT(numbers(events["n_unknown_straw"]), ElementsAre(1));
  EXPECT_TRUE(same_tracks(result, run_stream(clean)));
}

TEST_P(SttStreamKernels, KeepsCollisionsApartThatAreAnyTimeApart) {
  // These gaps are multiples of the range of the index's short times, and then hours.
  const SttHits one = simulate_stream(1, {{"simulate.pt_min_gev", 0.5}, {"simulate.min_angle_deg", 50.0}}).events[0];
  SttHits sparse;
  for (const double start : {0.0, 8192.0, 16384.0, 0x1p30, 0x1p44}) {
    for (const SttHit& hit : one) sparse.push_back({hit.straw, start + std::round(hit.value * 64) / 64});
  }
  const Tables result = run_stream(sparse, stt_conditions(), options());
  EXPECT_THAT(numbers(result["tracks"]["collision"]), ElementsAre(0, 0, 1, 1, 2, 2, 3, 3, 4, 4));
  EXPECT_EQ(result["events"]["n_repeated"].integer(0), 0);
  const std::vector<double> pt = numbers(result["tracks"]["pt_gev"]);
  for (std::size_t i = 2; i < pt.size(); ++i) EXPECT_EQ(pt[i], pt[i % 2]);
}

TEST_P(SttStreamKernels, FlagsAFlashAndGoesOn) {
  const SttHits clean = first_hits(3000);
  SttHits flashed;
  for (int straw = 1; straw <= 4542; ++straw) flashed.push_back({straw, -1000 + straw * 37 % 200 * 1.0});
  flashed.insert(flashed.end(), clean.begin(), clean.end());
  const Tables result = run_stream(flashed, stt_conditions(), options());
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(status::kTooComplex));
  EXPECT_TRUE(same_tracks(result, run_stream(clean)));
  const Tables cramped = run_stream(flashed, stt_conditions({{"limits.max_overlap_hits", 2000}}), options());
  EXPECT_THAT(numbers(cramped["events"]["status"]), ElementsAre(status::kTooManyHits));
  EXPECT_GT(cramped["tracks"].rows(), 30);
}

TEST(SttStream, ReportsEachTrackAndHitOnceInTheOrderOfTime) {
  const Tables& result = long_result();
  const std::vector<double> t0 = numbers(result["tracks"]["t0_ns"]);
  const std::vector<double> hits = numbers(result["track_hits"]["hit"]);
  EXPECT_GT(t0.size(), 1700);
  EXPECT_TRUE(std::is_sorted(t0.begin(), t0.end()));
  EXPECT_EQ(std::set<double>(hits.begin(), hits.end()).size(), hits.size());
  EXPECT_TRUE(all_finite(result));
}

TEST(SttStream, DoesNotDependOnThePieces) {
  stt::Reconstructor reconstructor(stt_conditions(), {Backend::cpu});
  for (const std::vector<std::size_t>& pieces : {std::vector<std::size_t>{1}, {255, 0, 256, 257}, {30000, 3, 11000}})
    EXPECT_TRUE(same_bits(run_stream(reconstructor, long_stream(), pieces), long_result()));
  EXPECT_THAT(numbers(reconstructor.finish()["events"]["n_hits"]), ElementsAre(0));
}

TEST(SttStream, DoesNotDependOnBunchesWindowOrMemory) {
  for (const int hits : {256, 768, 4096})
    EXPECT_TRUE(same_bits(run_stream(long_stream(), stt_conditions({{"stream.bunch_hits", hits}})), long_result()));
  const Options tight{.backend = Backend::cpu, .memory_bytes = 80 << 20};
  EXPECT_TRUE(
      same_bits(run_stream(long_stream(), stt_conditions({{"stream.window_ns", 300.0}}), tight), long_result()));
}

TEST(SttStream, RunsOnInConstantMemoryWithLargePieces) {
  const double period = 0x1p16;
  SttHits repeated;
  for (int copy = 0; copy < 12; ++copy) {
    for (const SttHit& hit : long_stream()) repeated.push_back({hit.straw, hit.value + copy * period});
  }
  stt::Reconstructor reconstructor(stt_conditions(), {.backend = Backend::cpu, .threads = 1});
  const Tables result = run_stream(reconstructor, repeated, {1000, 400000});
  EXPECT_EQ(result["tracks"].rows(), 12 * long_result()["tracks"].rows());
  EXPECT_EQ(result["track_hits"].rows(), 12 * long_result()["track_hits"].rows());
  EXPECT_LT(reconstructor.working_memory(), 400 << 20);
}

TEST(SttStream, DoesNotDependOnTheOrderWithinTheWindow) {
  std::mt19937 random(1);
  std::vector<std::pair<double, SttHit>> arrivals;
  for (const SttHit& hit : long_stream()) arrivals.emplace_back(hit.value + static_cast<double>(random() % 2400), hit);
  std::ranges::sort(arrivals, {}, [](const auto& own) { return own.first; });
  SttHits jumbled;
  for (const auto& [time, hit] : arrivals) jumbled.push_back(hit);
  stt::Reconstructor reconstructor(stt_conditions(), {Backend::cpu});
  const Tables result = run_stream(reconstructor, jumbled, {5000});
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(0));
  EXPECT_TRUE(same_tracks(result, long_result()));
}

TEST(SttStream, LosesNothingHoursIntoARun) {
  constexpr double kFiveHours = 0x1p44;
  SttHits later = long_stream();
  for (SttHit& hit : later) hit.value += kFiveHours;
  Tables result = run_stream(later);
  const auto t0 = result.tables[1]["t0_ns"].values<double>();
  const auto expected = long_result()["tracks"]["t0_ns"].values<double>();
  ASSERT_EQ(t0.size(), expected.size());
  for (std::size_t i = 0; i < t0.size(); ++i) {
    ASSERT_NEAR(t0[i] - kFiveHours, expected[i], 0.003);
    t0[i] = expected[i];
  }
  EXPECT_TRUE(same_bits(result, long_result()));
}

TEST(SttStream, SplitsByTimeWithoutLoss) {
  Tables joined = run_stream(long_stream(), stt_conditions({{"stream.to_ns", 20011.5}}));
  append_rows(joined,
              run_stream(long_stream(), stt_conditions({{"stream.from_ns", 20011.5}, {"stream.to_ns", 20400.0}})));
  append_rows(joined, run_stream(long_stream(), stt_conditions({{"stream.from_ns", 20400.0}})));
  EXPECT_TRUE(same_bits({{joined["track_hits"]}}, {{long_result()["track_hits"]}}));
  EXPECT_EQ(numbers(joined["tracks"]["t0_ns"]), numbers(long_result()["tracks"]["t0_ns"]));
  const std::vector<double> counts = numbers(joined["events"]["n_hits"]);
  EXPECT_EQ(counts[0] + counts[1] + counts[2], long_stream().size());
}

TEST(SttStream, RefusesWhatIsNoStream) {
  stt::Reconstructor reconstructor(stt_conditions(), {.backend = Backend::cpu, .memory_bytes = 64 << 20});
  const std::vector<std::int32_t> straws(200000, 1);
  const std::vector<double> stuck(200000, 5.0);
  EXPECT_REFUSAL(reconstructor.push({straws, std::span(stuck).first(3)}), "time_ns has 3 rows");
  EXPECT_REFUSAL(reconstructor.push({straws, stuck}), "Do the times advance");
  EXPECT_TRUE(same_bits(run_stream(reconstructor, first_hits(2000), {700}), run_stream(first_hits(2000))));
  EXPECT_REFUSAL(Reconstructor("velo", default_conditions("velo"), {Backend::cpu}).finish(), "not a stream");
}

}  // namespace
}  // namespace hitweave::test
