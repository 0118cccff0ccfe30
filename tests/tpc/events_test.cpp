// Awkward events, and the conditions.

#include <algorithm>
#include <cmath>
#include <random>

#include "core/keys.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"
#include "tpc/sample.hpp"

namespace hitweave::test {
namespace {

using namespace std::string_literals;
using testing::Each;
using testing::ElementsAre;

using TpcEvents = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(TpcEvents);

TpcEvent one_track() { return perfect_hits({pion(3, 30, 0.2)}); }

/// All sectors folded into two, which makes a small event crowded.
std::vector<TpcEvent> crowded(int count) {
  std::vector<TpcEvent> events = events_of(simulate_tpc(count, {{"simulate.scale", 2.0}}));
  for (TpcEvent& event : events) {
    for (TpcHit& hit : event) hit.sector -= hit.sector % 18 / 2 * 2;
  }
  return events;
}

TEST_P(TpcEvents, GiveTheBitsOfThePortableCode) {
  const std::vector<TpcEvent> events = crowded(2);
  const Tables portable = run_tpc(events, tpc_conditions(), {.backend = Backend::cpu, .isa = Isa::scalar});
  EXPECT_GT(portable["tracks"].rows(), 200);
  EXPECT_TRUE(all_finite(portable));
  const Conditions other_turns = tpc_conditions({{"follow.rows_per_turn", std::int64_t{7}}});
  EXPECT_TRUE(same_bits(run_tpc(events, other_turns, options()), portable));
}

TEST_P(TpcEvents, ResultsDependNeitherOnOrderNorOnBatches) {
  std::vector<TpcEvent> events = crowded(2);
  for (TpcHit& hit : events[1])
    hit = {hit.sector, hit.row, hit.x, std::round(8 * hit.y) / 8, std::round(4 * hit.z) / 4};
  tpc::Reconstructor reconstructor(tpc_conditions(), options());
  const Tables together = run_tpc(reconstructor, events);
  Tables apart;
  std::mt19937 random(1);
  for (TpcEvent& event : events) {
    std::ranges::shuffle(event, random);
    append_rows(apart, run_tpc(reconstructor, {event}));
  }
  EXPECT_TRUE(same_bits({{together["events"], together["tracks"]}}, {{apart["events"], apart["tracks"]}}));
}

TEST_P(TpcEvents, EmptyAndNoisyEventsLeaveNothingStale) {
  TpcEvent noise;
  math::Random random(3, 0);
  for (const TpcHit& hit : one_track())
    noise.push_back(
        {1, hit.row, hit.x, static_cast<float>(random.uniform(-9, 9)), static_cast<float>(random.uniform(0, 250))});
  tpc::Reconstructor reconstructor(tpc_conditions(), options());
  const Tables result = run_tpc(reconstructor, {{}, one_track(), noise, {noise[0]}});
  EXPECT_THAT(numbers(result["events"]["n_tracks"]), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(numbers(result["events"]["status"]), Each(0));
  EXPECT_EQ(run_tpc(reconstructor, {noise})["track_hits"].rows(), 0);
  EXPECT_EQ(run_tpc(reconstructor, {{}})["events"].rows(), 1);
  EXPECT_EQ(run_tpc(reconstructor, {})["events"].rows(), 0);
}

TEST_P(TpcEvents, BadHitsAreSetAsideAndOfRepeatsTheFirstIsKept) {
  const TpcEvent clean = one_track();
  TpcEvent event = clean;
  event.insert(event.end(), clean.begin(), clean.end());
  for (const auto& [sector, row] : {std::pair(-1, 0), {36, 0}, {0, -1}, {0, 159}})
    event.push_back({sector, row, 85, 0, 0});
  for (const float value : {NAN, INFINITY, -1e30F, 600.0F})
    event.insert(event.end(), {{1, 0, value, 0, 0}, {1, 0, 85, value, 0}, {1, 0, 85, 0, value}});
  tpc::Reconstructor reconstructor(tpc_conditions(), options());
  const Tables result = run_tpc(reconstructor, {event});
  const Tables expected = run_tpc(reconstructor, {clean});
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(status::kBadHits));
  EXPECT_THAT(numbers(result["events"]["n_unknown_row"]), ElementsAre(4));
  EXPECT_THAT(numbers(result["events"]["n_bad_value"]), ElementsAre(12));
  EXPECT_THAT(numbers(result["events"]["n_repeated"]), ElementsAre(159));
  EXPECT_TRUE(same_bits({{result["tracks"], result["track_hits"]}}, {{expected["tracks"], expected["track_hits"]}}));
}

TEST_P(TpcEvents, AHeapOfHitsGetsAStatusAndSparesItsNeighbours) {
  TpcEvent heap = one_track();
  for (int i = 0; i < 300; ++i) heap.push_back({5, 0, 85, 0.01F * static_cast<float>(i), 50});
  const Tables result = run_tpc({heap, one_track()}, tpc_conditions(), options());
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(status::kTooManyHits, 0));
  EXPECT_THAT(numbers(result["events"]["n_tracks"]), ElementsAre(0, 1));
}

TEST_P(TpcEvents, SeedsStepOverMaskedRows) {
  for (const int period : {2, 3, 4}) {
    Conditions conditions = tpc_conditions();
    Table& mask = conditions.tables["mask"] = {"mask", {{"sector", Type::int32}, {"row", Type::int32}}};
    for (int row = 0; row < 159; row += period) {
      mask.columns[0].push_back(1);
      mask.columns[1].push_back(row);
    }
    const Tables result = run_tpc({perfect_hits({pion(3, 30, 0.2)})}, conditions, options());
    EXPECT_THAT(numbers(result["tracks"]["n_hits"]), ElementsAre(159 - mask.rows())) << period;
  }
}

TEST_P(TpcEvents, MaskedRowsAreNoMissedHits) {
  Conditions conditions = tpc_conditions();
  Table& mask = conditions.tables["mask"] = {"mask", {{"sector", std::vector{4}}, {"row", std::vector{-1}}}};
  for (int row = 70; row < 90; ++row) {
    mask.columns[0].push_back(1);
    mask.columns[1].push_back(row);
  }
  const Tables result = run_tpc({perfect_hits({pion(3, 30, 0.2), pion(3, 90, 0.2)})}, conditions, options());
  EXPECT_THAT(numbers(result["events"]["n_masked"]), ElementsAre(179));
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(0));
  EXPECT_THAT(numbers(result["tracks"]["n_hits"]), ElementsAre(139));
  EXPECT_THAT(numbers(result["tracks"]["n_segments"]), ElementsAre(1));
}

TEST(TpcConditions, ALatticeOfTiesGivesFiniteTracksThatShareNoHit) {
  TpcEvent lattice;
  for (const TpcHit& hit : one_track()) {
    for (int y = -10; y <= 10; ++y) {
      for (int z = 0; z < 20; ++z) lattice.push_back({1, hit.row, hit.x, static_cast<float>(y), static_cast<float>(z)});
    }
  }
  const Tables result = run_tpc({lattice}, tpc_conditions(), {.backend = Backend::cpu});
  EXPECT_GT(result["tracks"].rows(), 0);
  EXPECT_TRUE(all_finite(result));
  EXPECT_TRUE(same_bits(result, run_tpc({lattice}, tpc_conditions(), {.backend = Backend::cpu, .isa = Isa::scalar})));
  std::vector<double> hits = numbers(result["track_hits"]["hit"]);
  std::ranges::sort(hits);
  EXPECT_EQ(std::ranges::adjacent_find(hits), hits.end());
}

TEST(TpcConditions, ABadGeometryIsRefusedWithItsCause) {
  EXPECT_REFUSAL(tpc::Reconstructor(tpc_conditions({{"layout", "run4"s}})), "layout must be run2");
  Conditions conditions = tpc_conditions();
  Table& rows = conditions.tables["geometry"] = tpc::geometry_table(tpc_conditions(), true);
  rows["x_cm"].values<double>()[9] = 80;
  EXPECT_REFUSAL(tpc::Reconstructor(conditions), "row 9 must lie at least 0.1 cm outside row 8");
  rows["x_cm"].values<double>()[5] = 889;
  EXPECT_REFUSAL(tpc::Reconstructor(conditions), "are the lengths in cm");
  rows["row"].values<int>()[1] = 0;
  EXPECT_REFUSAL(tpc::Reconstructor(conditions), "data row 2: this row is listed twice");
}

}  // namespace
}  // namespace hitweave::test
