// A stream survives a clock that goes wrong, with the same result however it is cut.

#include <algorithm>
#include <cmath>
#include <random>

#include "core/keys.hpp"
#include "stt/sample.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

class SttClock : public testing::TestWithParam<double> {
 protected:
  /// About 24,000 hits. The parameter is the length of a burst of 40 collisions.
  SttHits hits_ = simulate_stream(400, {{"simulate.burst_ns", GetParam()}}).events[0];
  stt::Reconstructor reconstructor_{stt_conditions(), {Backend::cpu}};

  Tables run_in_any_pieces(const SttHits& hits) {
    Tables whole = run_stream(reconstructor_, hits, {hits.size()});
    for (const std::vector<std::size_t>& pieces : {std::vector<std::size_t>{61}, {9001, 1, 300}})
      EXPECT_TRUE(same_bits(run_stream(reconstructor_, hits, pieces), whole));
    return whole;
  }
};
INSTANTIATE_TEST_SUITE_P(AtRate, SttClock, testing::Values(2000.0, 2e6),
                         [](const auto& test) { return test.index == 0 ? "of20MHz" : "of20kHz"; });

TEST_P(SttClock, ABurstOfBadStampsCostsOnlyItself) {
  std::mt19937 random(1);
  const std::vector<std::function<double(double)>> faults{
      [](double time) { return time + 0x1p34; }, [](double time) { return time - 0x1p34; }, [](double) { return -5e4; },
      [&](double) { return 1e9 + 1e3 * static_cast<double>(random()); }};
  for (const auto& [first, count] : {std::pair(3600, 300), {2040, 8}, {5000, 3000}}) {
    SttHits without = hits_;
    without.erase(without.begin() + first, without.begin() + first + count);
    const Tables expected = run_stream(without);
    for (const auto& fault : faults) {
      SttHits spoilt = hits_;
      for (SttHit& hit : std::span(spoilt).subspan(first, count)) hit.value = fault(hit.value);
      const Tables result = run_in_any_pieces(spoilt);
      EXPECT_EQ(result["events"]["n_out_of_order"].integer(0), count) << first << ", fault " << &fault - faults.data();
      EXPECT_TRUE(same_bits({{result["tracks"]}}, {{expected["tracks"]}}));
      EXPECT_THAT(reconstructor_.stream_timing().restarts, testing::IsEmpty());
    }
  }
}

TEST_P(SttClock, ARestartBeginsAnotherStream) {
  SttHits joined;
  Tables expected;
  std::vector<std::int64_t> restarts;
  for (const int count : {11000, 24 * 256, 20 * 256 - 2, 900}) {
    const SttHits epoch(hits_.begin(), hits_.begin() + count);
    Tables own = run_stream(epoch);
    const std::int64_t collisions =
        joined.empty() ? 0 : expected["tracks"]["collision"].values<std::int64_t>().back() + 1;
    for (std::int64_t& collision : own.tables[1]["collision"].values<std::int64_t>()) collision += collisions;
    for (std::int64_t& hit : own.tables[2]["hit"].values<std::int64_t>()) hit += std::ssize(joined);
    append_rows(expected, own);
    if (!joined.empty()) restarts.push_back(std::ssize(joined));
    joined.insert(joined.end(), epoch.begin(), epoch.end());
  }
  sum_into_one_row(expected.tables.front());
  EXPECT_TRUE(same_bits(run_in_any_pieces(joined), expected));
  EXPECT_EQ(reconstructor_.stream_timing().restarts, restarts);
}

TEST_P(SttClock, OneHalfOfTheDetectorAfterTheOtherIsNoRestart) {
  std::stable_partition(hits_.begin(), hits_.end(), [](const SttHit& hit) { return hit.straw <= 2000; });
  EXPECT_GT(run_in_any_pieces(hits_)["events"]["n_out_of_order"].integer(0), 5000);
  EXPECT_THAT(reconstructor_.stream_timing().restarts, testing::IsEmpty());
}

TEST_P(SttClock, AWildStampNearTheEndCostsOnlyItself) {
  hits_[hits_.size() - 100].value = 1e13;
  EXPECT_EQ(run_in_any_pieces(hits_)["events"]["n_out_of_order"].integer(0), 1);
}

}  // namespace
}  // namespace hitweave::test
