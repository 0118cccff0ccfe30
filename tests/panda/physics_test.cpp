// Collisions, links and vertices from both trackers.

#include <gtest/gtest.h>

#include <cmath>

#include "hitweave/panda.hpp"
#include "straws/sample.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

constexpr int kCollisions = 1200;

const StreamSample& sample() {
  static const StreamSample own("panda", kCollisions, {{"simulate.lambdas", 0.3}});
  return own;
}

const Tables& result() {
  static const Tables own = sample().run(sample().signals());
  return own;
}

TEST(PandaPhysics, FindsTracksAndLambdasInPileUp) {
  auto figures = sample().quality();
  EXPECT_GE(figures["ft_efficiency"], 95);
  EXPECT_GE(figures["stt_efficiency"], 92);
  for (const std::string part : {"ft_", "stt_"}) {
    EXPECT_LE(figures[part + "ghosts"], 1.5);
    EXPECT_LE(figures[part + "t0_resolution_ns"], 0.6);
  }
  EXPECT_GE(figures["antilambda_efficiency"], 88);
  EXPECT_LE(figures["antilambda_width_mev"], 2.5);
  EXPECT_NEAR(figures["antilambda_bias_mev"], 0, 0.6);
  EXPECT_GE(figures["lambda_efficiency"], 35);
  EXPECT_NEAR(figures["lambda_bias_mev"], 0, 1.5);
  for (const char* pull : {"pull_antilambda", "pull_lambda"}) EXPECT_NEAR(figures[pull], 1, 0.25) << pull;
  EXPECT_NEAR(result()["collisions"].rows(), kCollisions, 0.05 * kCollisions);
}

TEST(PandaPhysics, CandidatesSharpenTheTimeAndAreNotNeeded) {
  auto without = StreamSample("panda", 600, {{"simulate.t0_efficiency", 0.0}, {"simulate.t0_false", 0.0}}).quality();
  auto given = StreamSample("panda", 600).quality();
  EXPECT_GE(without["stt_efficiency"], 91);
  EXPECT_LT(given["stt_t0_resolution_ns"], 0.8 * without["stt_t0_resolution_ns"]);
}

TEST(PandaPhysics, DoubtOfTheSolenoidWidensTheErrors) {
  EXPECT_LT(sample().quality({{"v0.solenoid_doubt_gev", 0.01}})["pull_antilambda"], 0.6);
}

TEST(PandaPhysics, CandidatesAloneMakeNoCollision) {
  Signals only = sample().signals();
  std::erase_if(only, [](const Signal& signal) { return signal.channel != panda::kCandidateChannel; });
  const Tables found = sample().run(only);
  EXPECT_EQ(found["events"]["n_t0_candidates"].integer(0), only.size());
  EXPECT_EQ(found["collisions"].rows(), 0);
}

TEST(PandaPhysics, ACollisionsTracksFollowEachOtherAndHaveItsTime) {
  const Table& collisions = result()["collisions"];
  for (const std::string part : {"ft", "stt"}) {
    const Table& tracks = result()[part + "_tracks"];
    std::size_t track = 0;
    for (std::size_t row = 0; row < collisions.rows(); ++row) {
      const std::int64_t count = collisions["n_" + part + "_tracks"].integer(row);
      if (count > 0) {
        ASSERT_EQ(collisions["first_" + part + "_track"].integer(row), track);
      }
      for (std::int64_t i = 0; i < count; ++i, ++track) {
        ASSERT_EQ(tracks["collision"].integer(track), row);
        ASSERT_EQ(tracks["t0_ns"].number(track), collisions["t0_ns"].number(row));
      }
    }
    EXPECT_EQ(track, tracks.rows());
  }
}

TEST(PandaPhysics, LinksGoBothWaysAndJoinLikeMomenta) {
  const Table& forward = result()["ft_tracks"];
  const Table& central = result()["stt_tracks"];
  int links = 0;
  int alike = 0;
  for (std::size_t row = 0; row < forward.rows(); ++row) {
    const std::int64_t other = forward["stt_track"].integer(row);
    if (other < 0) continue;
    ASSERT_EQ(central["ft_track"].integer(other), row);
    ASSERT_EQ(central["collision"].integer(other), forward["collision"].integer(row));
    const double p = std::hypot(central["pt_gev"].number(other), central["pz_gev"].number(other));
    ++links;
    alike += std::abs(p / forward["p_gev"].number(row) - 1) < 0.4 ? 1 : 0;
  }
  EXPECT_GT(links, 30);
  EXPECT_GT(alike, 0.6 * links);
}

TEST(PandaPhysics, AVertexHasTwoTracksOfItsCollision) {
  const Table& v0s = result()["v0s"];
  EXPECT_GT(v0s.rows(), 300);
  for (std::size_t row = 0; row < v0s.rows(); ++row) {
    for (const std::string sign : {"positive_", "negative_"}) {
      const std::string part = v0s[sign + "ft_track"].integer(row) >= 0 ? "ft" : "stt";
      const std::int64_t track = v0s[sign + part + "_track"].integer(row);
      ASSERT_EQ(result()[part + "_tracks"]["collision"].integer(track), v0s["collision"].integer(row));
      ASSERT_EQ(result()[part + "_tracks"]["charge"].integer(track), sign == "positive_" ? 1 : -1);
    }
    ASSERT_LE(v0s["chi2"].number(row), 15);
  }
}

}  // namespace
}  // namespace hitweave::test
