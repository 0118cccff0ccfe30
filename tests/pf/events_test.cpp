// Awkward events, and the conditions.

#include <algorithm>
#include <cmath>
#include <random>

#include "core/keys.hpp"
#include "pf/sample.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;

using PfEvents = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(PfEvents);

Changes light() { return {{"simulate.particles", 60.0}, {"simulate.jets", 1.0}, {"simulate.readout_gev", 0.2}}; }

TEST_P(PfEvents, EmptyAndQuietEventsLeaveNothingStale) {
  pf::Reconstructor reconstructor(pf_conditions({{"merge_depths", true}}), options());
  const CaloEvent busy = simulate_pf(1, light()).front();
  CaloEvent quiet = busy;
  for (pf::PlainHit& hit : quiet) hit.energy = hit.detid % 2 == 0 ? 0.05F : -3;
  const double alone = run_pf(reconstructor, {busy})["events"]["n_clusters"].number(0);
  EXPECT_GT(alone, 20);
  const Tables result = run_pf(reconstructor, {{}, busy, quiet, {barrel(1, 1, 0.5F)}, {}});
  EXPECT_THAT(numbers(result["events"]["n_clusters"]), ElementsAre(0, alone, 0, 0, 0));
  EXPECT_THAT(numbers(result["events"]["status"]), testing::Each(0));
  EXPECT_EQ(run_pf(reconstructor, {quiet, {}})["fractions"].rows(), 0);
  EXPECT_EQ(run_pf(reconstructor, {{}})["events"].rows(), 1);
  EXPECT_EQ(run_pf(reconstructor, {})["events"].rows(), 0);
}

TEST_P(PfEvents, ResultsDependNeitherOnOrderNorOnBatches) {
  std::vector<CaloEvent> events = simulate_pf(4, light());
  for (CaloEvent& event : events) {
    for (pf::PlainHit& hit : event) hit.energy = std::round(4 * hit.energy) / 4;
  }
  const Conditions conditions = pf_conditions({{"max_iterations", std::int64_t{5}}, {"merge_depths", true}});
  pf::Reconstructor reconstructor(conditions, options());
  const Tables together = run_pf(reconstructor, events);
  Tables apart;
  std::mt19937 random(1);
  for (CaloEvent& event : events) {
    std::ranges::shuffle(event, random);
    append_rows(apart, run_pf(reconstructor, {event}));
  }
  EXPECT_TRUE(same_bits(together, apart));
}

TEST_P(PfEvents, ARepeatedCellKeepsItsHighestEnergyAndThenItsLatestTime) {
  CaloEvent event{barrel(1, 1, 0.1F), barrel(1, 1, 2, 1, 9), barrel(1, 1, 3, 1, -2), barrel(1, 1, 3, 1, -1)};
  for (int turn = 0; turn < 2; ++turn) {
    const Tables result = run_pf({event}, pf_conditions(), options());
    EXPECT_THAT(numbers(result["clusters"]["energy_gev"]), ElementsAre(3));
    EXPECT_THAT(numbers(result["clusters"]["time_ns"]), ElementsAre(-1));
    EXPECT_EQ(result["events"]["n_repeated"].integer(0), 2);
    std::ranges::reverse(event);
  }
}

TEST_P(PfEvents, BadHitsAreSetAsideAndCounted) {
  constexpr int kForward = 4 << 28 | 4 << 25 | 1 << 24 | 1 << 20 | 30 << 10 | 1;
  constexpr int kOldLayout = 4 << 28 | 1 << 25 | 1 << 14 | 1 << 13 | 5 << 7 | 6;
  CaloEvent event{{kOldLayout, 2, 0}, barrel(17, 1, 5), barrel(1, 73, 5), endcap(25, 2, 5), barrel(1, 1, 5, 9)};
  for (const int id : {0, -1, kForward, barrel(1, 1, 0).detid | 1 << 8}) event.push_back({id, 5, 0});
  for (const float energy : {NAN, INFINITY, -INFINITY, 1e30F}) event.push_back(barrel(5, 7, energy));
  const Tables result = run_pf({event, {barrel(1, 1, 1)}}, pf_conditions(), options());
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(status::kBadHits, 0));
  EXPECT_THAT(numbers(result["events"]["n_unknown_cell"]), ElementsAre(8, 0));
  EXPECT_THAT(numbers(result["events"]["n_bad_value"]), ElementsAre(4, 0));
  EXPECT_THAT(numbers(result["clusters"]["energy_gev"]), ElementsAre(2, 1));
  EXPECT_EQ(result["clusters"]["seed_detid"].integer(0), barrel(5, 6, 0).detid);
}

TEST_P(PfEvents, AnEventWithTooManyFractionsGetsAStatus) {
  CaloEvent crowded;
  for (int iphi = 1; iphi <= 20; ++iphi) crowded.push_back(barrel(1, iphi, static_cast<float>(1 + iphi % 2)));
  const Conditions conditions = pf_conditions({{"sigma_cm", 200.0}, {"limits.fractions_per_hit", std::int64_t{5}}});
  const Tables result = run_pf({crowded, {barrel(1, 1, 1)}}, conditions, options());
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(status::kTooComplex, 0));
  EXPECT_THAT(numbers(result["fractions"]["detid"]), ElementsAre(barrel(1, 1, 0).detid));
}

Column ints(const char* name, const std::vector<int>& values) { return {name, values}; }
Column reals(const char* name, const std::vector<double>& values) { return {name, values}; }

TEST(PfConditions, MasksAndThresholdsNameCellsOrGroupsOfThem) {
  const CaloEvent event{barrel(1, 1, 2), barrel(5, 1, 2, 2), barrel(9, 9, 2), endcap(-20, 9, 2)};
  const auto seeds_with = [&](const char* key, const std::vector<Column>& columns) {
    Conditions conditions = pf_conditions();
    conditions.tables[key] = {"table", columns};
    const Tables result = run_pf({event}, conditions, {.backend = Backend::cpu});
    EXPECT_EQ(result["events"]["status"].integer(0), 0);
    return numbers(result["clusters"]["seed_detid"]);
  };
  EXPECT_THAT(seeds_with("mask", {ints("subdet", {1, 2}), ints("iphi", {1, 0})}), ElementsAre(event[2].detid));
  EXPECT_EQ(seeds_with("mask", {ints("detid", {event[1].detid})}).size(), 3);
  EXPECT_THAT(seeds_with("threshold_table", {ints("depth", {1}), reals("noise_gev", {1}), reals("seed_gev", {3})}),
              ElementsAre(event[1].detid));
  EXPECT_REFUSAL(seeds_with("mask", {ints("ieta", {40})}), "data row 1: the geometry has no such cell");
  EXPECT_REFUSAL(seeds_with("mask", {ints("detid", {12})}), "12 is no id");
  EXPECT_REFUSAL(seeds_with("threshold_table", {ints("depth", {1}), reals("noise_gev", {0}), reals("seed_gev", {3})}),
                 "noise_gev must be");
  EXPECT_REFUSAL(pf::Reconstructor(pf_conditions({{"thresholds", std::string("2024")}})), "phase0, 2018, 2022, 2023");
}

TEST(PfConditions, RunThreeHasItsKnownGraph) {
  const std::vector<pf::Channel> cells = pf::channels_of(pf_conditions());
  std::map<std::int64_t, int> by_degree;
  for (const pf::Channel& cell : cells) {
    ++by_degree[8 - std::ranges::count(cell.neighbours, -1)];
    EXPECT_NEAR(cell.phi, std::atan2(double{cell.position[1]}, double{cell.position[0]}), 1e-14);
  }
  EXPECT_EQ(by_degree, (std::map<std::int64_t, int>{{2, 144}, {5, 2016}, {6, 432}, {7, 432}, {8, 12816}}));
}

TEST(PfConditions, AGeometrysOwnLinksAreFollowed) {
  const CaloEvent event{barrel(-1, 1, 3), barrel(-1, 2, 1)};
  Conditions conditions = pf_conditions();
  Table& cells = conditions.tables["geometry"] = pf::geometry_table(pf_conditions(), true);
  cells["phi_up"].values<int>()[0] = 0;
  EXPECT_EQ(run_pf({event}, conditions, {.backend = Backend::cpu})["clusters"].rows(), 2);
  cells["phi_up"].values<int>()[0] = barrel(-1, 1, 0, 2).detid;
  EXPECT_REFUSAL(pf::Reconstructor(conditions), "at the same depth");
  cells["detid"].values<int>()[1] = event[0].detid;
  EXPECT_REFUSAL(pf::Reconstructor(conditions), "twice");
  cells["z_cm"].values<float>()[0] = 3919;
  EXPECT_REFUSAL(pf::Reconstructor(conditions), "are the lengths in cm");
}

}  // namespace
}  // namespace hitweave::test
