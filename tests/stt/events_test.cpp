// Odd events, and the same bits whatever the device, the batch and the order.

#include <algorithm>
#include <cmath>
#include <random>

#include "core/keys.hpp"
#include "detectors/stt/geometry.hpp"
#include "stt/sample.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using Events = std::vector<SttHits>;

class SttEvents : public OnDevice {
 protected:
  static Tables on_device(const Events& events, const Conditions& conditions = stt_conditions()) {
    return run_events(events, conditions, options());
  }

  static const Events& crowded() {
    static const Events events =
        simulate_stt(24, stt_conditions(
                             {{"simulate.particles", 6}, {"simulate.pt_min_gev", 0.04}, {"simulate.noise_hits", 20.0}}))
            .events;
    return events;
  }

  /// The exact axial hits of a straight line that leaves the beam's neighbourhood at an angle.
  static SttHits straight_track(double cos, double sin, double offset) {
    const stt::Geometry geometry = stt::load_geometry(stt_conditions());
    SttHits hits;
    for (const stt::Tube& tube : geometry.tubes) {
      const double distance = std::abs(tube.y * cos - tube.x * sin - offset);
      if (!geometry.is_stereo(tube.layer) && distance < 0.5 && tube.x * cos + tube.y * sin > 0)
        hits.push_back({tube.id, distance});
    }
    return hits;
  }
};
HITWEAVE_ON_EVERY_DEVICE(SttEvents);

TEST_P(SttEvents, GivesTheBitsOfPortableCode) {
  const Options portable{.backend = Backend::cpu, .threads = 1, .isa = Isa::scalar};
  const Tables result = on_device(crowded());
  EXPECT_GT(result["tracks"].rows(), 100);
  EXPECT_TRUE(all_finite(result));
  EXPECT_TRUE(same_bits(result, run_events(crowded(), stt_conditions(), portable)));
  const Conditions wrong = stt_conditions({{"field.bz_t", 0.0}});
  EXPECT_TRUE(same_bits(on_device(crowded(), wrong), run_events(crowded(), wrong, portable)));
}

TEST_P(SttEvents, DoesNotDependOnBatchesOrMemory) {
  stt::Reconstructor reconstructor(stt_conditions(), options());
  const Tables whole = run_events(reconstructor, crowded());
  Tables pieces;
  auto next = crowded().begin();
  for (const int size : {7, 8, 6, 1, 2}) {
    append_rows(pieces, run_events(reconstructor, {next, next + size}));
    next += size;
  }
  EXPECT_TRUE(same_bits(pieces, whole));
  Options tight = options();
  tight.memory_bytes = 8 << 20;
  EXPECT_TRUE(same_bits(run_events(crowded(), stt_conditions(), tight), whole));
}

TEST_P(SttEvents, DoesNotDependOnTheOrderOfHits) {
  Events shuffled = crowded();
  std::mt19937 random(1);
  for (SttHits& event : shuffled) std::shuffle(event.begin(), event.end(), random);
  EXPECT_TRUE(same_bits({{on_device(shuffled)["tracks"]}}, {{on_device(crowded())["tracks"]}}));
}

TEST_P(SttEvents, LeavesNothingOfABusyEventToEmptyOrNoisyOnes) {
  const SttHits noise{{5, 0.1}, {900, 0.2}, {1500, 0.3}, {3000, 0.4}, {4000, 0.1}, {4500, 0.2}, {77, 0.3}};
  stt::Reconstructor reconstructor(stt_conditions(), options());
  const Tables mixed = run_events(reconstructor, {{}, crowded()[0], noise, {}});
  EXPECT_THAT(numbers(mixed["events"]["n_tracks"]), ElementsAre(0, testing::Gt(2), 0, 0));
  EXPECT_EQ(run_events(reconstructor, {{}, noise})["track_hits"].rows(), 0);
  EXPECT_EQ(run_events(reconstructor, {})["events"].rows(), 0);
}

TEST_P(SttEvents, SetsBadHitsAsideAndCountsThem) {
  const SttHits clean = straight_track(0.8, 0.6, 0.1);
  SttHits dirty = clean;
  for (const int straw : {0, -7, 4543, 1 << 30}) dirty.push_back({straw, 0.2});
  for (const double radius : {std::nan(""), HUGE_VAL, -0.1, 0.6, 1e30}) dirty.push_back({20, radius});
  const Tables result = on_device({dirty, clean});
  const Table& events = result["events"];
  EXPECT_THAT(numbers(events["status"]), ElementsAre(status::kBadHits, 0));
  EXPECT_THAT(numbers(events["n_unknown_straw"]), ElementsAre(4, 0));
  EXPECT_THAT(numbers(events["n_bad_value"]), ElementsAre(5, 0));
  EXPECT_THAT(numbers(result["tracks"]["n_hits"]), ElementsAre(clean.size(), clean.size()));
}

TEST_P(SttEvents, UsesTheHitOfAStrawThatFitsAndDropsExactRepeats) {
  const SttHits clean = straight_track(0.8, 0.6, 0.1);
  SttHits twice = clean;
  twice.insert(twice.end(), clean.begin(), clean.end());
  twice.push_back({clean[3].straw, clean[3].value < 0.25 ? 0.48 : 0.02});
  const SttHits reversed(twice.rbegin(), twice.rend());
  const Tables result = on_device({twice, reversed});
  EXPECT_THAT(numbers(result["events"]["n_repeated"]), Each(clean.size()));
  EXPECT_THAT(numbers(result["tracks"]["n_hits"]), ElementsAre(clean.size(), clean.size()));
  EXPECT_THAT(numbers(result["tracks"]["chi2"]), Each(testing::Lt(0.1)));
}

TEST_P(SttEvents, GivesUpOnAFullyLitTrackerAndGoesOn) {
  SttHits all;
  for (int straw = 1; straw <= 4542; ++straw) all.push_back({straw, straw % 50 / 100.0});
  const SttHits most(all.begin(), all.begin() + 4000);
  const SttHits one_straw(4000, {300, 0.2});
  const Tables result = on_device({all, crowded()[0], most, one_straw});
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(status::kTooManyHits, 0, status::kTooComplex, 0));
  EXPECT_EQ(result["events"]["n_tracks"].integer(0), 0);
  EXPECT_EQ(result["events"]["n_tracks"].integer(1), on_device({crowded()[0]})["tracks"].rows());
  EXPECT_TRUE(all_finite(result));
}

TEST_P(SttEvents, FindsStraightTracksAlongAxesAndAcrossSectorBoundaries) {
  const double root = std::sqrt(0.75);
  // Along +x and -x, where phi wraps; along a boundary and so along a line of wires; and beside the target pipe.
  const Events events{straight_track(1, 0, 0.1), straight_track(-1, 0, 0.1), straight_track(root, 0.5, 0.2),
                      straight_track(0, 1, 4.1)};
  for (const double field : {0.0, 2.0}) {
    const Tables result = on_device(events, stt_conditions({{"field.bz_t", field}, {"vertex.sigma_cm", 0.0}}));
    const Table& tracks = result["tracks"];
    ASSERT_THAT(numbers(result["events"]["n_tracks"]), Each(1));
    EXPECT_TRUE(all_finite(result));
    EXPECT_THAT(numbers(tracks["curvature_per_cm"]), Each(testing::DoubleNear(0, field == 0 ? 0 : 1e-5)));
    EXPECT_NEAR(tracks["phi_rad"].number(0), 0, 1e-3);
    EXPECT_NEAR(std::abs(tracks["phi_rad"].number(1)), 3.14159, 1e-3);
    EXPECT_NEAR(tracks["d0_cm"].number(0), 0.1, 0.01);
    for (std::size_t i = 0; i < events.size(); ++i) EXPECT_EQ(tracks["n_hits"].integer(i), events[i].size());
  }
}

}  // namespace
}  // namespace hitweave::test
