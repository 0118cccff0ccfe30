// The kernels against a flood fill, on ordinary, extreme and broken events.

#include <algorithm>
#include <random>

#include "detectors/velo/formats/raw_event.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"
#include "velo/sample.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;

const Options kPortable{.backend = Backend::cpu, .threads = 1, .isa = Isa::scalar};

class VeloKernels : public OnDevice {
 protected:
  static Tables on_device(const std::vector<RawWords>& events, const Changes& changes = {}) {
    return run_raw(events, velo_conditions(changes), options());
  }

  static void expect_exact(const std::vector<Picture>& pictures) {
    std::vector<RawWords> events(pictures.size());
    std::ranges::transform(pictures, events.begin(), [](const Picture& own) { return raw_of(own); });
    EXPECT_TRUE(equals_flood_fill(on_device(events), pictures));
  }

  static const Picture& usual() {
    static const Picture picture = simulate_velo(1)[0];
    return picture;
  }

  static testing::AssertionResult same_clusters(const Tables& a, const Tables& b) {
    return same_bits({{a["clusters"]}}, {{b["clusters"]}});
  }
};
HITWEAVE_ON_EVERY_DEVICE(VeloKernels);

TEST_P(VeloKernels, EqualsTheFloodFillAtEveryOccupancy) {
  std::vector<Picture> pictures{{}, usual(), {}};
  unsigned seed = 0;
  for (const double occupancy : {0.001, 0.02, 0.1, 0.2, 0.3, 0.38, 0.41, 0.5, 0.7, 0.95}) {
    pictures.push_back(random_picture(static_cast<int>(seed * 23), 40, 256, occupancy, seed));
    ++seed;
  }
  expect_exact(pictures);
}

TEST_P(VeloKernels, EqualsTheFloodFillOnFullSensorsSpiralsAndDiagonals) {
  Picture spiral;
  for (int x = 0, y = 0, length = 120, side = 0; length > 0; length -= side % 2 == 0 && side > 0 ? 2 : 0, ++side) {
    for (int step = 0; step < length; ++step) {
      spiral.push_back({7, x, y});
      (side % 2 == 0 ? x : y) += side % 4 < 2 ? 1 : -1;
    }
  }
  Picture diagonals;
  Picture comb;
  Picture dots;
  for (int i = 0; i < 256; ++i) {
    diagonals.insert(diagonals.end(), {{0, i, i}, {0, 300 + i, 255 - i}, {1, 767 - i, i}});
    for (int x = 0; i % 2 == 0 && x < 60; ++x) comb.push_back({9, x, i});
    comb.push_back({9, 60, i});
    for (int x = 0; i % 2 == 0 && x < 40; x += 2) dots.push_back({207, x, i});
  }
  // Neighbours in the order of words, but not on a sensor.
  const Picture edges{{3, 0, 255}, {3, 2, 0}, {3, 1, 255}, {3, 4, 0}, {3, 767, 255}, {4, 0, 0}, {4, 1, 252}, {4, 1, 0}};
  ASSERT_EQ(velo::flood_fill(spiral).size(), 1);
  expect_exact({spiral, diagonals, comb, dots, edges, random_picture(100, 768, 256, 1, 0)});
}

TEST_P(VeloKernels, GivesTheBitsOfPortableCodeInEveryVersionAndForPixels) {
  const Picture dense = random_picture(5, 30, 60, 0.3, 1);
  for (const char* method : {"exact", "mask"}) {
    const Conditions conditions = velo_conditions({{"method", method}});
    const Tables expected = run_raw({raw_of(usual()), raw_of(dense)}, conditions, kPortable);
    for (const int version : {0, 3, 4})
      EXPECT_TRUE(
          same_bits(run_raw({raw_of(usual(), version), raw_of(dense, version)}, conditions, options()), expected));
    Picture jumbled = usual();
    jumbled.insert(jumbled.end(), usual().begin(), usual().begin() + 100);
    std::shuffle(jumbled.begin(), jumbled.end(), std::mt19937(1));
    EXPECT_TRUE(same_clusters(run_pixels({jumbled, dense}, conditions, options()), expected));
  }
}

TEST_P(VeloKernels, DoesNotDependOnOrderRepeatsOrTheIsolatedFlag) {
  std::mt19937 random(1);
  const RawWords clean = raw_of(usual(), 4);
  auto banks = lhcb::banks_of(clean);
  std::shuffle(banks.begin(), banks.end(), random);
  lhcb::RawEventBuilder builder;
  for (const auto bank : banks) {
    RawWords words;
    for (const std::uint32_t word : bank.subspan(1)) {
      const auto some = static_cast<std::uint32_t>(random());
      words.insert(words.end(), {word & ~(some & 0xFF), (word & ~(~some & 0xFF)) ^ (some & 1U << 31)});
    }
    std::shuffle(words.begin(), words.end(), random);
    builder.add(bank[0], {reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size()});
  }
  RawWords messy;
  builder.finish(messy);
  EXPECT_TRUE(same_clusters(on_device({messy}), on_device({clean})));
}

TEST_P(VeloKernels, FlagsCorruptBanksAndKeepsTheRest) {
  const RawWords good = raw_of({{0, 5, 5}, {1, 6, 6}, {2, 7, 7}});
  const auto changed = [&](std::size_t place, std::uint32_t value) {
    RawWords own = good;
    own[place] = value;
    return own;
  };
  const std::size_t second = place_of_bank(good, 1);
  const Tables result = on_device({changed(second, 2 << 16 | 208),
                                   changed(second, 9 << 16 | 1),
                                   changed(second + 1, 1000),
                                   changed(second, 2 << 16 | 2),
                                   changed(second + 2, 400 << 14 | 1),
                                   changed(0, 1 << 30),
                                   changed(5, 1 << 20),
                                   {7},
                                   {},
                                   good});
  constexpr std::uint32_t kCorrupt = status::kCorruptData;
  EXPECT_THAT(numbers(result["events"]["status"]), ElementsAre(kCorrupt, kCorrupt, kCorrupt, kCorrupt, status::kBadHits,
                                                               kCorrupt, kCorrupt, kCorrupt, 0, 0));
  EXPECT_THAT(numbers(result["events"]["n_clusters"]), ElementsAre(2, 2, 2, 1, 2, 0, 0, 0, 0, 3));
}

TEST_P(VeloKernels, AgreesWithThePlainDecoderOnDamagedEvents) {
  std::mt19937 random(2);
  std::vector<RawWords> events;
  std::vector<Picture> pictures;
  for (int i = 0; i < 12; ++i) {
    RawWords& raw = events.emplace_back(raw_of(usual(), i % 2 == 0 ? 2 : 4));
    for (int flip = 0; flip < 5 * i; ++flip) raw[210 + random() % (raw.size() - 210)] ^= 1U << (random() % 32);
    pictures.push_back(velo::pixels_of(raw));
  }
  EXPECT_TRUE(equals_flood_fill(on_device(events), pictures));
}

TEST_P(VeloKernels, TreatsEveryFlippedBitOfTheTableAndTheHeadsAsPortableCodeDoes) {
  const RawWords good = raw_of({{0, 5, 5}, {16, 6, 6}, {16, 60, 6}, {207, 7, 7}});
  std::vector<RawWords> events;
  for (const int bank : {0, 16, 207}) {
    const auto entry = static_cast<std::size_t>(bank) + 1;
    for (const std::size_t place : {entry, entry + 1, place_of_bank(good, bank), place_of_bank(good, bank) + 1}) {
      for (int bit = 0; bit < 32; ++bit) events.emplace_back(good)[place] ^= 1U << bit;
    }
  }
  EXPECT_TRUE(same_bits(on_device(events), run_raw(events, velo_conditions(), kPortable)));
}

TEST_P(VeloKernels, SetsAsideMaskedAndImpossiblePixels) {
  Conditions conditions = velo_conditions();
  conditions.tables["mask"] = {
      "mask", {{"sensor", std::vector{1, 2}}, {"col", std::vector{-1, 11}}, {"row", std::vector{-1, 10}}}};
  const Picture pixels{{1, 5, 5}, {2, 10, 10}, {2, 11, 10}, {2, 12, 10}};
  Picture wild = pixels;
  wild.insert(wild.end(), {{208, 0, 0}, {-1, 0, 0}, {0, 768, 0}, {0, 0, 256}, {0, 0, -1}});
  const Tables result = run_pixels({wild}, conditions, options());
  EXPECT_TRUE(equals_flood_fill(result, {{pixels[1], pixels[3]}}));
  EXPECT_THAT(numbers(result["events"]["n_masked"]), ElementsAre(2));
  EXPECT_THAT(numbers(result["events"]["n_bad_value"]), ElementsAre(5));
  EXPECT_TRUE(same_clusters(run_raw({raw_of(pixels)}, conditions, options()), result));
}

TEST(VeloMask, IsRightForEveryClusterOfThreeColumnsByFourRows) {
  std::vector<Picture> pictures;
  for (int place = 0; place < 8; ++place) {
    Picture& picture = pictures.emplace_back();
    for (int shape = 0; shape < 1 << 12; ++shape) {
      for (int bit = 0; bit < 12; ++bit) {
        if ((shape >> bit & 1) != 0)
          picture.push_back({shape / 64, shape % 64 * 8 + place / 4 + bit / 4, place % 4 + bit % 4});
      }
    }
  }
  EXPECT_TRUE(equals_flood_fill(run_pixels(pictures, velo_conditions({{"method", "mask"}}), {Backend::cpu}), pictures));
}

TEST(VeloMask, CutsAClusterAtItsWindow) {
  Picture line;
  for (int column = 100; column < 110; ++column) line.push_back({0, column, 50});
  const Table clusters = run_pixels({line}, velo_conditions({{"method", "mask"}}), {Backend::cpu})["clusters"];
  EXPECT_THAT(numbers(clusters["size"]), ElementsAre(4));
  EXPECT_THAT(numbers(clusters["col"]), ElementsAre(107.5));
  EXPECT_REFUSAL(velo::Reconstructor(velo_conditions({{"method", "fast"}})), "exact or mask");
}

TEST(VeloPositions, AreLhcbs) {
  const Table clusters = run_pixels({{{0, 112, 20}, {0, 112, 21}}}, velo_conditions(), {Backend::cpu})["clusters"];
  EXPECT_EQ(clusters["lhcb_id"].integer(0), 0x80007014);
  EXPECT_NEAR(clusters["x_mm"].number(0), 9.374469, 2e-5);
  EXPECT_NEAR(clusters["y_mm"].number(0), -34.865667, 2e-5);
  EXPECT_NEAR(clusters["z_mm"].number(0), -288.080994, 1e-4);
}

}  // namespace
}  // namespace hitweave::test
