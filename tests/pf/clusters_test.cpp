// CMSSW's rules, on small events whose answers can be worked out, and on large ones against the float64 algorithm.

#include <gmock/gmock.h>

#include <cmath>

#include "pf/sample.hpp"
#include "support/devices.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::SizeIs;

class PfClusters : public OnDevice {
 protected:
  /// Every small event is a test of the yardstick too.
  static Tables clustered(const CaloEvent& event, const Changes& changes = {}) {
    Tables result = run_pf({event}, pf_conditions(changes), options());
    EXPECT_TRUE(equals_plain(result, {event}, pf_conditions(changes)));
    EXPECT_TRUE(all_finite(result));
    return result;
  }

  static std::vector<double> seeds_of(const CaloEvent& event) {
    return numbers(clustered(event)["clusters"]["seed_detid"]);
  }
};
HITWEAVE_ON_EVERY_DEVICE(PfClusters);

TEST_P(PfClusters, OneSeedTakesItsCellsWholeWithLogarithmicWeights) {
  const Tables result =
      clustered({barrel(1, 1, 4, 1, 2), barrel(2, 1, 0.8F, 1, 12), barrel(2, 2, 0.39F), barrel(9, 9, 0.5F)});
  const Table& clusters = result["clusters"];
  const double z = 181.0528 * (std::log(10) * std::sinh(0.0435) + std::log(2) * std::sinh(0.1305)) / std::log(20);
  EXPECT_THAT(numbers(clusters["energy_gev"]), ElementsAre(DoubleNear(4.8, 1e-5)));
  EXPECT_NEAR(clusters["z_cm"].number(0), z, 1e-4);
  EXPECT_NEAR(clusters["time_ns"].number(0), (16 * 2 + 0.64 * 12) / 16.64, 1e-5);
  EXPECT_EQ(clusters["depth"].number(0), 1);
  EXPECT_THAT(numbers(result["fractions"]["fraction"]), ElementsAre(1, 1));
  EXPECT_EQ(result["events"]["n_pf_rechits"].integer(0), 3);
}

TEST_P(PfClusters, TwoSeedsShareTheCellBetweenThemAcrossTheEndsOfPhi) {
  for (const int middle : {1, 20, 36, 37, 72}) {
    const CaloEvent event{barrel(3, (middle + 70) % 72 + 1, 6), barrel(3, middle, 1), barrel(3, middle % 72 + 1, 2)};
    const Tables result = clustered(event, {{"max_iterations", std::int64_t{1}}});
    EXPECT_THAT(numbers(result["clusters"]["energy_gev"]),
                testing::UnorderedElementsAre(DoubleNear(6.75, 1e-5), DoubleNear(2.25, 1e-5)));
    EXPECT_THAT(numbers(clustered(event)["fractions"]["detid"]), SizeIs(4));
  }
}

TEST_P(PfClusters, SeedsBeatTheirSidesAndTiesGoToTheLowestId) {
  const auto id = [](int ieta, int iphi) { return barrel(ieta, iphi, 0).detid; };
  EXPECT_THAT(seeds_of({barrel(4, 4, 2), barrel(5, 5, 3)}), ElementsAre(id(4, 4), id(5, 5)));
  EXPECT_THAT(seeds_of({barrel(1, 4, 2), barrel(-1, 4, 2)}), ElementsAre(id(-1, 4)));
  EXPECT_THAT(seeds_of({barrel(4, 7, 2), barrel(4, 6, 2), barrel(4, 5, 2), barrel(4, 4, 2)}),
              ElementsAre(id(4, 4), id(4, 6)));
  EXPECT_THAT(seeds_of({barrel(4, 3, 3), barrel(4, 4, 2), barrel(4, 5, 2)}), ElementsAre(id(4, 3), id(4, 5)));
  EXPECT_THAT(seeds_of({barrel(4, 4, 0.6F), barrel(9, 4, 0.59F)}), ElementsAre(id(4, 4)));

  // Where the cells double in width, the side relation is one-way, and nothing is in line.
  EXPECT_THAT(seeds_of({endcap(20, 2, 5), endcap(21, 1, 2)}), SizeIs(2));
  EXPECT_THAT(seeds_of({endcap(20, 2, 2), endcap(21, 1, 5)}), SizeIs(1));
  EXPECT_THAT(seeds_of({endcap(20, 1, 2), endcap(21, 1, 2)}), SizeIs(2));
}

TEST_P(PfClusters, FarHitsAreLostUnlessAStrongClusterAloneDrawsOnThem) {
  const auto trail = [](float seed, bool with_rival) {
    CaloEvent event{barrel(1, 10, seed)};
    for (int iphi = 11; iphi < 22; ++iphi) event.push_back(barrel(1, iphi, 0.4F));
    if (with_rival) event.push_back(barrel(2, 9, 0.7F));
    return event;
  };
  // The sixth cell is 94 cm off, and the seventh 109 cm, which with a sigma of 10.5 cm is just out of reach.
  for (const bool with_rival : {false, true}) {
    const Changes changes{{"sigma_cm", 10.5}};
    EXPECT_EQ(clustered(trail(1, with_rival), changes)["clusters"]["n_hits"].integer(0), 7);
    EXPECT_EQ(clustered(trail(5000, with_rival), changes)["clusters"]["n_hits"].integer(0), 8);
  }
}

TEST_P(PfClusters, TimeMarkersAreLeftOut) {
  for (const float marker : {-999.0F, -9999.0F, NAN, INFINITY}) {
    const Tables result = clustered({barrel(1, 1, 4, 1, marker), barrel(2, 1, 1, 1, -3), barrel(9, 9, 1, 1, marker)});
    EXPECT_THAT(numbers(result["clusters"]["time_ns"]), ElementsAre(-3, pf::kNoTimeNs));
    EXPECT_EQ(result["events"]["status"].integer(0), 0);
  }
}

TEST_P(PfClusters, DepthsMergeUnderTheMostEnergeticSeed) {
  const CaloEvent event{barrel(5, 36, 1), barrel(5, 37, 3, 2), barrel(6, 37, 0.6F, 4), barrel(5, 50, 2, 3)};
  EXPECT_EQ(clustered(event)["clusters"].rows(), 4);
  const Table clusters = clustered(event, {{"merge_depths", true}})["clusters"];
  EXPECT_THAT(numbers(clusters["seed_detid"]), ElementsAre(event[1].detid, event[3].detid));
  EXPECT_THAT(numbers(clusters["energy_gev"]), ElementsAre(DoubleNear(4.6, 1e-5), 2));
  EXPECT_THAT(numbers(clusters["depth"]),
              ElementsAre(DoubleNear((std::log(2.5) + 2 * std::log(10) + 4 * std::log(2)) / std::log(50), 1e-5), 3));
}

TEST_P(PfClusters, BusyEventsEqualTheYardstickAndThePortableBits) {
  const std::vector<CaloEvent> events = simulate_pf(2);
  for (const Changes& changes :
       {Changes{},
        Changes{{"max_iterations", std::int64_t{5}}, {"merge_depths", true}, {"thresholds", std::string("2018")}}}) {
    const Conditions conditions = pf_conditions(changes);
    const Tables result = run_pf(events, conditions, options());
    EXPECT_GT(result["fractions"].rows(), 4000);
    EXPECT_TRUE(equals_plain(result, events, conditions));
    EXPECT_TRUE(same_bits(result, run_pf(events, conditions, {.backend = Backend::cpu, .isa = Isa::scalar})));
  }
}

TEST_P(PfClusters, AFullyLitCalorimeterIsCompleteWithinTheCap) {
  const Conditions conditions = pf_conditions({{"max_iterations", std::int64_t{2}}});
  std::vector<CaloEvent> events{simulate_pf(1, {{"simulate.pedestal_gev", 3.0}}).front(), {barrel(1, 1, 2)}};
  ASSERT_EQ(events[0].size(), 15840);
  for (pf::PlainHit& hit : events[0]) {
    // One side is a plateau, on which every other cell is a seed.
    if ((hit.detid >> 19 & 1) != 0 && (hit.detid >> 20 & 15) == 1) hit.energy = 3;
  }
  Options capped = options();
  capped.memory_bytes = 128 << 20;
  pf::Reconstructor reconstructor(conditions, capped);
  const Tables result = run_pf(reconstructor, events);
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(0, 0));
  EXPECT_GT(result["clusters"].rows(), 3000);
  EXPECT_TRUE(equals_plain(result, events, conditions));
  EXPECT_LE(reconstructor.working_memory(), capped.memory_bytes);
}

}  // namespace
}  // namespace hitweave::test
