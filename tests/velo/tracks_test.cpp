// Tracks and vertices, on every device.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "detectors/velo/detector.hpp"
#include "detectors/velo/formats/raw_writer.hpp"
#include "hitweave/status.hpp"
#include "support/devices.hpp"
#include "support/tables.hpp"
#include "velo/sample.hpp"

namespace hitweave::test {
namespace {

struct Point {
  int module;
  float x, y, z;
};
using Points = std::vector<Point>;

/// From module 16 to 37, stations are evenly spaced.
float z_of_module(int module) { return 12.5F * static_cast<float>(module - 15); }

/// A line's hits in those stations, as far as the sensors reach.
Points hits_of_line(float x, float y, float z, float tx, float ty, int first_station = 8, int last_station = 18) {
  Points points;
  for (int station = first_station; station <= last_station; ++station) {
    const int module = 2 * station + (tx + ty > 0 ? 1 : 0);
    const float step = z_of_module(module) - z;
    const Point point{module, x + tx * step, y + ty * step, z_of_module(module)};
    const float reach = std::abs(point.x) + std::abs(point.y);
    if (step > 0 && reach > 7.2F && reach < 47) points.push_back(point);
  }
  return points;
}

Points star_at(float z, int tracks) {
  Points points;
  for (int i = 0; i < tracks; ++i) {
    const float phi = 2.4F * static_cast<float>(i) + z;
    const float slope = 0.08F + 0.01F * static_cast<float>(i);
    for (const Point& point : hits_of_line(0, 0, z, slope * std::cos(phi), slope * std::sin(phi)))
      points.push_back(point);
  }
  return points;
}

Points operator+(Points a, const Points& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Tables run_points(const std::vector<Points>& events, const Options& options,
                  const Conditions& conditions = velo_conditions()) {
  std::vector<std::uint32_t> offsets{0};
  std::vector<int> modules;
  std::array<std::vector<float>, 3> places;
  for (const Points& event : events) {
    for (const Point& point : event) {
      modules.push_back(point.module);
      places[0].push_back(point.x);
      places[1].push_back(point.y);
      places[2].push_back(point.z);
    }
    offsets.push_back(static_cast<std::uint32_t>(modules.size()));
  }
  return velo::Reconstructor(conditions, options).run(velo::Hits{offsets, modules, places[0], places[1], places[2]});
}

Tables without_events(Tables result) {
  result.tables.erase(result.tables.begin());
  return result;
}

class VeloTracks : public OnDevice {};
HITWEAVE_ON_EVERY_DEVICE(VeloTracks);

TEST_P(VeloTracks, ALineGivesItsStateAtTheBeamLine) {
  const Points points = hits_of_line(0.3F, -0.6F, -10, 0.1F, 0.05F);
  const Tables result = run_points({points}, options());
  const Table& tracks = result["tracks"];
  ASSERT_EQ(tracks.rows(), 1);
  for (const auto& [name, value] : std::map<std::string, double>{{"x_mm", 0.3},
                                                                 {"y_mm", -0.6},
                                                                 {"z_mm", -10},
                                                                 {"tx", 0.1},
                                                                 {"ty", 0.05},
                                                                 {"chi2", 0},
                                                                 {"is_backward", 0},
                                                                 {"vertex", -1}})
    EXPECT_NEAR(tracks[name].number(0), value, 2e-3) << name;
  EXPECT_NEAR(tracks["ip_mm"].number(0), std::hypot(0.3, 0.6), 1e-3);
  std::vector<double> in_order(points.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  EXPECT_EQ(numbers(result["track_hits"]["hit"]), in_order);
}

TEST_P(VeloTracks, ABackwardTrackIsToldFromAForwardOne) {
  Points points;
  for (int module = 18; module < 28; module += 2) {
    const float flight = 200 - z_of_module(module);
    points.push_back({module, -0.2F * flight, 0.01F * flight, z_of_module(module)});
  }
  const Table tracks = run_points({points}, options())["tracks"];
  ASSERT_EQ(tracks.rows(), 1);
  EXPECT_EQ(tracks["is_backward"].integer(0), 1);
  EXPECT_NEAR(tracks["z_mm"].number(0), 200, 0.01);
}

TEST_P(VeloTracks, AGapOrASecondHitInAStationMakesNoClone) {
  Points points = hits_of_line(0, 0, -60, 0.08F, -0.079F);
  points.erase(points.begin() + 4);
  const float twin_z = points[2].z - 12.5F;
  points.push_back({points[2].module - 1, 0.08F * (twin_z + 60), -0.079F * (twin_z + 60), twin_z});
  const Tables result = run_points({points}, options());
  ASSERT_EQ(result["tracks"].rows(), 1);
  const std::vector<double> hits = numbers(result["track_hits"]["hit"]);
  EXPECT_EQ(hits.size(), points.size());
  EXPECT_TRUE(std::ranges::is_sorted(hits, {}, [&](double hit) { return points[static_cast<std::size_t>(hit)].z; }));
}

TEST_P(VeloTracks, VerticesHaveTheirTracksAndADisplacedOneStandsOut) {
  const Tables result =
      run_points({star_at(-40, 12) + star_at(-37, 8) + hits_of_line(0.5F, 0, -37, 0, 0.1F)}, options());
  const Table& vertices = result["vertices"];
  ASSERT_EQ(vertices.rows(), 2);
  EXPECT_NEAR(vertices["z_mm"].number(0), -40, 0.01);
  EXPECT_NEAR(vertices["z_mm"].number(1), -37, 0.01);
  const Table& tracks = result["tracks"];
  std::array<int, 2> prompt{};
  for (std::size_t row = 0; row < tracks.rows(); ++row) {
    if (tracks["ip_chi2"].number(row) < 1) {
      ++prompt.at(tracks["vertex"].integer(row));
      continue;
    }
    EXPECT_EQ(tracks["vertex"].integer(row), 1);
    EXPECT_NEAR(tracks["ip_mm"].number(row), 0.5, 0.01);
    EXPECT_GT(tracks["ip_chi2"].number(row), 25);
  }
  EXPECT_EQ(tracks.rows(), 21);
  EXPECT_EQ(prompt, (std::array{12, 8}));
}

TEST_P(VeloTracks, MaskedModulesInARowCostNoTrack) {
  // Without these, no three of its hits are in neighbouring stations.
  Conditions conditions = velo_conditions();
  conditions.tables.emplace("mask", Table{"mask", {{"module", std::vector{21, 23, 25, 29, 31}}}});
  const Points points = hits_of_line(0, 0, -60, 0.09F, 0.03F, 9, 16);
  const Tables result = run_points({points}, options(), conditions);
  EXPECT_EQ(result["events"]["n_masked"].integer(0), 5);
  EXPECT_EQ(numbers(result["track_hits"]["hit"]), (std::vector<double>{0, 4, 7}));
}

TEST_P(VeloTracks, BadHitsAreSetAside) {
  const Points clean = star_at(0, 6);
  const Points bad{{52, 9, 9, 25}, {-1, 9, 9, 25}, {17, 9, 9, 2.5F}, {17, std::nanf(""), 9, 25}, {17, 9, 1e30F, 25}};
  const Tables result = run_points({clean + bad}, options());
  EXPECT_EQ(result["events"]["status"].integer(0), status::kBadHits);
  EXPECT_EQ(result["events"]["n_bad_value"].integer(0), bad.size());
  EXPECT_TRUE(same_bits(without_events(result), without_events(run_points({clean}, options()))));
}

TEST_P(VeloTracks, AFloodGetsAStatusAndItsNeighboursAreUnchanged) {
  const Points before = star_at(0, 8);
  const Points after = star_at(-30, 9);
  const Tables expected = without_events(run_points({before, after}, options()));
  for (const auto& [hits, flag] : {std::pair(40000, status::kTooManyHits), {3000, status::kTooComplex}}) {
    const Tables result = run_points({before, Points(hits, {17, 9, 9, 25}), {}, after}, options());
    EXPECT_EQ(numbers(result["events"]["status"]), (std::vector<double>{0, 1.0 * flag, 0, 0}));
    EXPECT_TRUE(same_bits(without_events(result), expected));
  }
}

TEST_P(VeloTracks, BanksGiveTheBitsOfTheirClustersAsATable) {
  const std::vector<Picture> pictures = simulate_velo(2);
  Options chosen = options();
  chosen.tables = {"clusters", "tracks", "track_hits", "vertices", "track_covariances"};
  Tables of_banks = run_raw({raw_of(pictures[0]), raw_of({}), raw_of(pictures[1], 4)}, velo_conditions(), chosen);
  const Table& clusters = of_banks["clusters"];
  std::vector<Points> events(3);
  for (std::size_t row = 0; row < clusters.rows(); ++row) {
    const auto value = [&](const char* name) { return clusters[name].values<float>()[row]; };
    events[std::cmp_less(row, of_banks["events"]["n_clusters"].integer(0)) ? 0 : 2].push_back(
        {static_cast<int>(clusters["sensor"].integer(row) / 4), value("x_mm"), value("y_mm"), value("z_mm")});
  }
  EXPECT_GT(of_banks["vertices"].rows(), 3);
  chosen.tables.erase(chosen.tables.begin());
  const Options portable{.backend = Backend::cpu, .isa = Isa::scalar, .tables = chosen.tables};
  EXPECT_TRUE(same_bits(without_events(without_events(of_banks)), without_events(run_points(events, portable))));
}

TEST_P(VeloTracks, RetinaBanksGiveTheClustersToAQuarterOfAPixel) {
  const Table pixels =
      velo::detector().make_simulator(velo_conditions({{"simulate.clusters", 500.0}}))->events(1, 0, 1)["hits"];
  const auto means_of = [&](const RawWords& raw) {
    const Table clusters = run_raw({raw}, velo_conditions(), options())["clusters"];
    std::vector<std::array<double, 3>> means;
    for (std::size_t row = 0; row < clusters.rows(); ++row) {
      const auto quarters = [&](const char* name) { return std::floor(4 * clusters[name].number(row) + 1e-3); };
      means.push_back({clusters["sensor"].number(row), quarters("col"), quarters("row")});
    }
    std::ranges::sort(means);
    return means;
  };
  const auto expected = means_of(lhcb::encode_pixels(pixels, 0, pixels.rows(), 2));
  EXPECT_GT(expected.size(), 100);
  for (const int version : {2, 3, 4})
    EXPECT_EQ(means_of(lhcb::encode_retina(pixels, 0, pixels.rows(), version)), expected);
}

}  // namespace
}  // namespace hitweave::test
