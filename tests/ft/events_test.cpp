// Odd events, and the same bits whatever the device, the batch and the order.

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "core/keys.hpp"
#include "detectors/ft/detector.hpp"
#include "ft/sample.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class FtKernels : public OnDevice {
 protected:
  static Tables on_device(const FtEvents& events, const Conditions& conditions = ft_conditions()) {
    return run(events, conditions, options());
  }

  static const FtEvents& crowded() {
    static const FtEvents events =
        simulate_ft(40, ft_conditions({{"simulate.particles", 10}, {"simulate.noise", 0.005}})).events;
    return events;
  }

  static FtEvent noise(int hits, unsigned seed) {
    std::mt19937 random(seed);
    FtEvent event;
    for (int i = 0; i < hits; ++i)
      event.push_back({static_cast<int>(random() % 12224 + 1), static_cast<float>(random() % 500) / 1000});
    return event;
  }

  static Tables without_events(Tables result) {
    result.tables.erase(result.tables.begin());
    return result;
  }
};
HITWEAVE_ON_EVERY_DEVICE(FtKernels);

TEST_P(FtKernels, GivesTheBitsOfPortableCode) {
  const Options portable{.backend = Backend::cpu, .threads = 1, .isa = Isa::scalar};
  const Tables result = on_device(crowded());
  EXPECT_GT(result["tracks"].rows(), 150);
  EXPECT_TRUE(same_bits(result, run(crowded(), ft_conditions(), portable)));
  // With the wrong field every track takes the unusual paths.
  for (const double field : {0.0, 1.0}) {
    const Conditions wrong = ft_conditions({{"field.dipole_tm", field}});
    const FtEvents few(crowded().begin(), crowded().begin() + 10);
    EXPECT_TRUE(same_bits(on_device(few, wrong), run(few, wrong, portable)));
  }
}

TEST_P(FtKernels, DoesNotDependOnBatchesOrMemory) {
  ft::Reconstructor reconstructor(ft_conditions(), options());
  const Tables whole = run(reconstructor, crowded());
  Tables pieces;
  auto next = crowded().begin();
  for (const int size : {8, 9, 7, 1, 15}) {
    append_rows(pieces, run(reconstructor, {next, next + size}));
    next += size;
  }
  EXPECT_TRUE(same_bits(pieces, whole));

  Options tight = options();
  tight.threads = 2;
  tight.memory_bytes = 8 << 20;
  ft::Reconstructor capped(ft_conditions(), tight);
  EXPECT_TRUE(same_bits(run(capped, crowded()), whole));
  EXPECT_LE(capped.working_memory(), tight.memory_bytes);
}

TEST_P(FtKernels, DoesNotDependOnTheOrderOfHits) {
  FtEvents shuffled = crowded();
  std::mt19937 random(5);
  for (FtEvent& event : shuffled) std::shuffle(event.begin(), event.end(), random);
  const auto with_straws_for_rows = [](const FtEvents& events) {
    Tables result = on_device(events);
    auto hit = result.tables[2]["hit"].values<std::uint16_t>().begin();
    for (std::size_t event = 0, track = 0; event < events.size(); ++event) {
      for (auto tracks = result["events"]["n_tracks"].integer(event); tracks > 0; --tracks) {
        for (auto hits = result["tracks"]["n_hits"].integer(track++); hits > 0; --hits, ++hit)
          *hit = events[event].at(*hit).straw;
      }
    }
    return result;
  };
  EXPECT_TRUE(same_bits(with_straws_for_rows(shuffled), with_straws_for_rows(crowded())));
}

TEST_P(FtKernels, EmptyAndNoisyEventsLeaveNothing) {
  ft::Reconstructor reconstructor(ft_conditions(), options());
  const Tables alone = run(reconstructor, {crowded()[0]});
  const Tables padded = run(reconstructor, {{}, crowded()[0], noise(120, 1), {}, noise(1, 2), {}});
  EXPECT_TRUE(same_bits(without_events(padded), without_events(alone)));
  EXPECT_THAT(numbers(padded["events"]["n_tracks"]), ElementsAre(0, alone["tracks"].rows(), 0, 0, 0, 0));
  EXPECT_THAT(numbers(padded["events"]["status"]), Each(0));
  EXPECT_EQ(run(reconstructor, {{}, {}})["track_hits"].rows(), 0);
  EXPECT_EQ(run(reconstructor, {})["events"].rows(), 0);
}

TEST_P(FtKernels, ARepeatedStrawKeepsItsSmallestRadius) {
  const FtEvent clean = straight_track(0, 0.05, 0, 0.05);
  FtEvent late = clean;
  for (const FtHit& hit : clean) late.insert(late.end(), {hit, {hit.straw, std::min(hit.value + 0.1F, 0.51F)}});
  const FtEvent early(late.rbegin(), late.rend());
  const Tables expected = on_device({clean});
  ASSERT_EQ(expected["tracks"].rows(), 1);
  EXPECT_TRUE(same_bits(without_events(on_device({late})), without_events(expected)));
  const Tables reversed = on_device({early});
  EXPECT_TRUE(same_bits({{reversed["tracks"]}}, {{expected["tracks"]}}));
  EXPECT_THAT(numbers(reversed["events"]["n_repeated"]), ElementsAre(2 * clean.size()));
}

TEST_P(FtKernels, BadAndMaskedHitsAreSetAsideAndCounted) {
  const FtEvent clean = straight_track(0, 0.05, 0, 0.05);
  FtEvent dirty = clean;
  for (const int straw : {0, -7, 12225, std::numeric_limits<int>::max()}) dirty.push_back({straw, 0.1F});
  for (const float radius : {std::nanf(""), HUGE_VALF, -HUGE_VALF, -0.1F, 3.0F})
    dirty.push_back({clean[3].straw, radius});
  dirty.push_back({77, 0.2F});
  Conditions conditions = ft_conditions();
  conditions.tables["mask"] = {"mask", {{"straw", std::vector{77}}}};
  const Tables result = on_device({dirty}, conditions);
  EXPECT_TRUE(same_bits(without_events(result), without_events(on_device({clean}))));
  const Table& events = result["events"];
  EXPECT_EQ(events["status"].integer(0), status::kBadHits);
  EXPECT_EQ(events["n_unknown_straw"].integer(0), 4);
  EXPECT_EQ(events["n_bad_value"].integer(0), 5);
  EXPECT_EQ(events["n_masked"].integer(0), 1);
}

TEST_P(FtKernels, FloodsGetAStatusAndSpareTheirNeighbours) {
  FtEvent every_straw;
  FtEvent one_corner;
  for (int straw = 1; straw <= 12224; ++straw) every_straw.push_back({straw, 0.25F});
  for (int straw = 0; straw < 2304; ++straw) {
    if (straw % 144 < 20) one_corner.push_back({straw + 1, 0.25F});
  }
  const FtEvent endless(70000, {5, 0.1F});
  const Tables result = on_device({crowded()[0], every_straw, one_corner, endless, crowded()[1]});
  EXPECT_THAT(numbers(result["events"]["status"]),
              ElementsAre(0, status::kTooManyHits, status::kTooComplex, status::kTooManyHits, 0));
  EXPECT_TRUE(same_bits(without_events(result), without_events(on_device({crowded()[0], crowded()[1]}))));
}

TEST_P(FtKernels, ExactLinesHaveNoCurvature) {
  // The first runs along z, half-way between wires, so that its axial radii are all equal.
  for (const FtEvent& track : {straight_track(30.3, 0, 20, 0), straight_track(0, -0.1, 0, 0.05)}) {
    const Tables bent = on_device({track});
    ASSERT_EQ(bent["tracks"].rows(), 1);
    EXPECT_TRUE(all_finite(bent));
    EXPECT_NEAR(bent["tracks"]["qop_per_gev"].number(0), 0, 1e-4);
    EXPECT_EQ(bent["tracks"]["n_hits"].integer(0), track.size());

    const Tables straight = on_device({track}, ft_conditions({{"field.dipole_tm", 0}}));
    ASSERT_EQ(straight["tracks"].rows(), 1);
    EXPECT_TRUE(all_finite(straight));
    for (const char* column : {"qop_per_gev", "charge", "p_gev"}) EXPECT_EQ(straight["tracks"][column].number(0), 0);
  }
}

TEST_P(FtKernels, HoldsItsMemoryInTheSteadyState) {
  ft::Reconstructor reconstructor(ft_conditions(), {options().backend, options().device, 1, options().isa});
  const FtEvents few(crowded().begin(), crowded().begin() + 4);
  for (int warm_up = 0; warm_up < 2; ++warm_up) run(reconstructor, few);
  const std::size_t held = reconstructor.working_memory();
  run(reconstructor, few);
  EXPECT_GT(held, 0);
  EXPECT_EQ(reconstructor.working_memory(), held);
}

TEST(FtApi, RefusesMalformedBatches) {
  ft::Reconstructor reconstructor(conditions_of(ft::detector(), {}), {Backend::cpu});
  const std::vector<int> straws{1, 2};
  const std::vector<float> radii{0.1F, 0.2F};
  EXPECT_REFUSAL(reconstructor.run(ft::Hits{std::vector<std::uint32_t>{0, 3}, straws, radii}), "has 2 rows");
  EXPECT_REFUSAL(reconstructor.run(ft::Hits{std::vector<std::uint32_t>{2, 1}, straws, radii}), "must not decrease");
  const std::vector columns{ColumnView("straw", std::span(straws))};
  EXPECT_REFUSAL(reconstructor.run(Batch{std::vector<std::uint32_t>{0, 2}, columns}), "no column radius_cm");
  ft::Reconstructor starved(conditions_of(ft::detector(), {}), {.backend = Backend::cpu, .memory_bytes = 1000});
  EXPECT_THROW(starved.run(ft::Hits{std::vector<std::uint32_t>{0, 2}, straws, radii}), Error);
}

}  // namespace
}  // namespace hitweave::test
