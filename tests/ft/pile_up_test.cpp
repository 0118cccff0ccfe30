// Tracks and their t0 from a stream.

#include <cmath>

#include "core/keys.hpp"
#include "ft/sample.hpp"
#include "straws/sample.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

TEST(FtPileUp, FindsEachTrackOnceWithItsTime) {
  auto figures = StreamSample("ft", 1500).quality();
  EXPECT_GE(figures["efficiency"], 95);
  EXPECT_LE(figures["ghosts"], 1.5);
  EXPECT_LE(figures["clones"], 0.5);
  EXPECT_LE(figures["p_resolution"], 0.55);
  EXPECT_LE(figures["t0_resolution_ns"], 1);
  EXPECT_NEAR(figures["t0_bias_ns"], 0, 0.4);
  for (const char* pull : {"pull_t0", "pull_qop", "pull_x", "pull_ty"}) EXPECT_NEAR(figures[pull], 1, 0.2) << pull;
}

TEST(FtPileUp, FindsStraightTracksWithoutAField) {
  EXPECT_GE(StreamSample("ft", 400, {{"field.dipole_tm", 0.0}}).quality()["efficiency"], 93);
}

TEST(FtPileUp, TheTypedInterfaceTakesTimesOrStampsSince1970) {
  constexpr std::int64_t kNow = 1'790'000'000'000'000'000;
  const StreamSample sample("ft", 100);
  std::vector<std::int32_t> straws;
  std::vector<double> times;
  std::vector<std::int64_t> stamps;
  for (const Signal& signal : sample.signals()) {
    straws.push_back(signal.channel);
    times.push_back(std::round(signal.time_ns));
    stamps.push_back(kNow + std::llround(signal.time_ns));
  }
  ft::Reconstructor reconstructor(ft_conditions(), {Backend::cpu});
  const auto momenta = [&](const ft::StreamHits& hits) {
    Tables result = reconstructor.push(hits);
    append_rows(result, reconstructor.finish());
    return numbers(result["tracks"]["p_gev"]);
  };
  const std::vector<double> from_zero = momenta({straws, times});
  EXPECT_GT(from_zero.size(), 100);
  EXPECT_EQ(momenta({straws, {}, stamps}), from_zero);
}

}  // namespace
}  // namespace hitweave::test
