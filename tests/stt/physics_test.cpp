// What is found in simulated collisions, and how the conditions change it.

#include <algorithm>
#include <cmath>

#include "detectors/stt/geometry.hpp"
#include "quality/statistics.hpp"
#include "stt/sample.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

const Changes kOneStiffPion{{"simulate.particles", 1},
                            {"simulate.pt_min_gev", 0.3},
                            {"simulate.displaced", 0.0},
                            {"simulate.min_angle_deg", 30.0},
                            {"simulate.max_angle_deg", 120.0}};

std::map<std::string, double> quality_with(int events, const Changes& changes) {
  return quality_of(simulate_stt(events, stt_conditions(changes)), stt_conditions(changes));
}

TEST(SttPhysics, FindsAndMeasuresTheTracksOfEvents) {
  const auto figures = quality_with(600, {});
  EXPECT_GT(figures.at("efficiency"), 97);
  EXPECT_GT(figures.at("completeness"), 93);
  EXPECT_LT(figures.at("ghosts"), 1.5);
  EXPECT_LT(figures.at("clones"), 4);
  EXPECT_GT(figures.at("right_charge"), 97.5);
  EXPECT_NEAR(figures.at("pull_inverse_pt"), 1, 0.2);
  EXPECT_LT(figures.at("pt_resolution"), 2.2);
  EXPECT_NEAR(figures.at("pt_bias"), 0, 1.5);
}

TEST(SttPhysics, FindsTracksAndTheirT0InAStream) {
  const auto figures = quality_of(simulate_stream(800));
  EXPECT_GT(figures.at("efficiency"), 94);
  EXPECT_GT(figures.at("completeness"), 90);
  EXPECT_LT(figures.at("ghosts"), 4);
  EXPECT_LT(figures.at("clones"), 6.5);
  EXPECT_LT(figures.at("t0_resolution_ns"), 1.5);
  EXPECT_NEAR(figures.at("t0_bias_ns"), 0, 0.4);
}

TEST(SttPhysics, GroupsTracksIntoTheirCollisions) {
  const Changes slow{{"simulate.particles", 3},
                     {"simulate.burst_events", 1},
                     {"simulate.burst_ns", 10.0},
                     {"simulate.pause_ns", 90.0}};
  const Table tracks = run_stream(simulate_stream(200, with(kOneStiffPion, slow)).events[0])["tracks"];
  int together = 0;
  int split = 0;
  int merged = 0;
  const auto burst = [&](std::size_t row) { return std::round(tracks["t0_ns"].number(row) / 100); };
  for (std::size_t row = 1; row < tracks.rows(); ++row) {
    const bool joins = tracks["collision"].integer(row) == tracks["collision"].integer(row - 1);
    (burst(row) == burst(row - 1) ? (joins ? together : split) : merged) +=
        burst(row) == burst(row - 1) || joins ? 1 : 0;
  }
  EXPECT_GT(together, 300);
  EXPECT_LT(split, together / 8);
  EXPECT_LE(merged, 1);
}

TEST(SttPhysics, FindsDisplacedForwardAndStraightTracks) {
  EXPECT_GT(quality_with(200, with(kOneStiffPion, {{"simulate.displaced", 1.0}})).at("efficiency"), 97);
  EXPECT_GT(
      quality_with(200, with(kOneStiffPion, {{"field.bz_t", 0.0}, {"simulate.displaced", 1.0}})).at("completeness"),
      95);
  EXPECT_GT(quality_with(200, with(kOneStiffPion, {{"field.bz_t", -2.0}})).at("right_charge"), 99);

  // These leave through the end before the skewed layers do much, so only the vertex gives them a momentum.
  const Changes forward =
      with(kOneStiffPion,
           {{"simulate.pt_max_gev", 0.4}, {"simulate.min_angle_deg", 12.0}, {"simulate.max_angle_deg", 13.0}});
  const auto tied = quality_with(200, forward);
  EXPECT_GT(tied.at("efficiency"), 95);
  EXPECT_LT(2 * tied.at("pt_resolution"),
            quality_with(200, with(forward, {{"vertex.sigma_cm", 0.0}})).at("pt_resolution"));
}

TEST(SttPhysics, MergesTheTurnsOfLoopers) {
  const Changes loopers = with(kOneStiffPion, {{"simulate.pt_min_gev", 0.08},
                                               {"simulate.pt_max_gev", 0.12},
                                               {"simulate.min_angle_deg", 55.0},
                                               {"simulate.max_angle_deg", 80.0}});
  const SttSample sample = simulate_stt(100, stt_conditions(loopers));
  const auto figures = quality_of(sample);
  EXPECT_GT(quality::median(numbers(run_events(sample.events)["tracks"]["n_arcs"])).value_or(0), 1.5);
  EXPECT_GT(figures.at("efficiency"), 97);
  EXPECT_LT(figures.at("clones"), 20);
  EXPECT_NEAR(figures.at("pt_bias"), 0, 1.5);
}

TEST(SttPhysics, GoesAroundMaskedPivotLayers) {
  Conditions conditions = stt_conditions(kOneStiffPion);
  SttSample sample = simulate_stt(200, conditions);
  std::vector<int> dead;
  for (const stt::Tube& tube : stt::load_geometry(conditions).tubes) {
    if (tube.layer == 1 || tube.layer == 6 || tube.layer == 17) dead.push_back(tube.id);
  }
  conditions.tables["mask"] = {"mask", {{"straw", dead}}};
  EXPECT_GT(quality_of(sample, conditions).at("efficiency"), 96);
  EXPECT_GT(quality_of(sample, conditions).at("completeness"), 80);
  const Table events = run_events(sample.events, conditions)["events"];
  EXPECT_THAT(numbers(events["status"]), testing::Each(0));
  EXPECT_GE(quality::median(numbers(events["n_masked"])).value_or(0), 3);
}

TEST(SttPhysics, UsesTheGivenDriftCurveAndOffsets) {
  Conditions conditions = stt_conditions(with(kOneStiffPion, {{"simulate.stream", true}}));
  conditions.tables["drift.curve"] = {"curve",
                                      {{"time_ns", std::vector<double>{0, 12, 60, 150, 400}},
                                       {"radius_cm", std::vector<double>{0, 0, 0.25, 0.5, 0.5}}}};
  std::vector<int> straws;
  std::vector<double> offsets;
  for (int straw = 1; straw <= 4542; ++straw) {
    straws.push_back(straw);
    offsets.push_back(500 + straw * 7 % 90);
  }
  conditions.tables["drift.offsets"] = {"offsets", {{"straw", straws}, {"offset_ns", offsets}}};
  const SttSample sample = simulate_stt(200, conditions);
  const auto figures = quality_of(sample, conditions);
  EXPECT_GT(figures.at("completeness"), 95);
  EXPECT_LT(figures.at("t0_resolution_ns"), 1.5);
  EXPECT_NEAR(figures.at("t0_bias_ns"), 0, 0.5);
  EXPECT_LT(quality_of(sample).at("completeness"), 80);
}

TEST(SttGeometry, DerivesRowsAndNeighbours) {
  const stt::Geometry geometry = stt::load_geometry(stt_conditions());
  EXPECT_EQ(geometry.tubes.size(), 4542);
  EXPECT_EQ(geometry.first_stereo, 8);
  EXPECT_EQ(geometry.first_outer, 16);
  EXPECT_NEAR(geometry.rows[16][4].depth, 32.363, 1e-3);
  for (const stt::Tube& tube : geometry.tubes) {
    if (tube.layer == 3 && std::abs(tube.x) > 4) {
      ASSERT_EQ(geometry.neighbours_of(tube).size(), 6) << tube.id;
    }
  }
}

TEST(SttGeometry, NamesWhatIsWrongWithATable) {
  const auto edited = [](auto edit) {
    Conditions conditions = stt_conditions();
    Table table = stt::geometry_table(conditions, true);
    edit(table);
    conditions.tables["geometry"] = table;
    return stt::load_geometry(conditions);
  };
  EXPECT_REFUSAL(edited([](Table& table) { table["straw"].values<int>()[9] = 1; }), "straw 1 is there twice");
  EXPECT_REFUSAL(edited([](Table& table) { table["y_cm"].values<double>()[9] += 0.4; }), "out of line");
  EXPECT_REFUSAL(edited([](Table& table) { table["layer"].values<int>()[9] = 9; }), "both axial and skewed");
  EXPECT_REFUSAL(edited([](Table& table) { table.resize(1000); }), "skewed double layers");
  EXPECT_REFUSAL(edited([](Table& table) {
                   for (const char* name : {"x_cm", "y_cm"}) {
                     for (double& value : table[name].values<double>()) value *= 10;
                   }
                 }),
                 "must be in cm");
}

}  // namespace
}  // namespace hitweave::test
