#include <algorithm>
#include <cmath>

#include "detectors/ft/geometry.hpp"
#include "ft/sample.hpp"
#include "quality/statistics.hpp"
#include "support/files.hpp"
#include "support/pulls.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using Quality = std::map<std::string, double>;
using testing::ElementsAre;

Quality simulated_quality(int events, const Conditions& conditions) {
  return quality_of(simulate_ft(events, conditions), conditions);
}

void expect_good(const Quality& figures, double resolution = 0.6) {
  EXPECT_GT(figures.at("particles"), 100);
  EXPECT_GT(figures.at("efficiency"), 97);
  EXPECT_GT(figures.at("completeness"), 97);
  EXPECT_LT(figures.at("ghosts"), 2);
  EXPECT_LT(figures.at("clones"), 0.5);
  EXPECT_GT(figures.at("right_charge"), 99.5);
  EXPECT_LT(figures.at("p_resolution"), resolution);
  EXPECT_NEAR(figures.at("p_bias"), 0, resolution / 4);
}

/// The straws of whole layers, by layer id.
Table mask_of(const std::vector<int>& layer_ids) {
  const ft::Geometry geometry = ft::load_geometry(ft_conditions());
  Column straws("straw", Type::int32);
  for (const int id : layer_ids) {
    for (const ft::Wire& wire : geometry[id - 1].wires) straws.push_back(wire.id);
  }
  return {"mask", {straws}};
}

TEST(FtPhysics, FindsAndFitsCrowdedEvents) {
  const Quality figures = simulated_quality(
      300, ft_conditions({{"simulate.particles", 8}, {"simulate.noise", 0.005}, {"simulate.efficiency", 0.96}}));
  expect_good(figures);
  EXPECT_GT(figures.at("short_efficiency"), 90);
  for (const char* pull : {"pull_x", "pull_y", "pull_tx", "pull_ty", "pull_qop"})
    EXPECT_NEAR(figures.at(pull), 1.02, 0.12) << pull;
}

TEST(FtPhysics, FindsDisplacedTracks) {
  expect_good(simulated_quality(200, ft_conditions({{"simulate.max_vertex_z_cm", 280}})));
}

TEST(FtPhysics, FollowsTheFieldsSignAndScale) {
  expect_good(simulated_quality(200, ft_conditions({{"field.dipole_tm", -2}, {"simulate.p_min_gev", 1}})));
  expect_good(simulated_quality(200, ft_conditions({{"field.dipole_tm", 0.197}})), 3.5);
  EXPECT_EQ(quality_of(simulate_ft(50), ft_conditions({{"field.scale", -1}})).at("right_charge"), 0);
}

TEST(FtPhysics, FindsStraightTracksWithoutAField) {
  const Quality figures = simulated_quality(200, ft_conditions({{"field.dipole_tm", 0}}));
  EXPECT_GT(figures.at("efficiency"), 97);
  EXPECT_LT(figures.at("ghosts"), 2);
}

TEST(FtPhysics, UsesAFieldMap) {
  Conditions conditions = ft_conditions();
  conditions.tables["field.map"] = {
      "map", {{"z_cm", std::vector{330., 360., 500., 540.}}, {"by_t", std::vector{0., 0.7, 0.4, 0.}}}};
  const FtSample sample = simulate_ft(200, conditions);
  expect_good(quality_of(sample, conditions), 0.7);
  EXPECT_LT(quality_of(sample).at("efficiency"), 50);
}

TEST(FtPhysics, SurvivesAFieldThatIsWrongBehindFt34) {
  const auto with_tail = [](double tesla) {
    Conditions conditions = ft_conditions();
    conditions.tables["field.map"] = {"map",
                                      {{"z_cm", std::vector{340., 400., 470., 500., 560., 610.}},
                                       {"by_t", std::vector{0., 0.6, 0.6, tesla, tesla, 0.}}}};
    return conditions;
  };
  const Quality figures = quality_of(simulate_ft(200, with_tail(0.5)), with_tail(0.55));
  EXPECT_GT(figures.at("efficiency"), 95);
  EXPECT_GT(figures.at("completeness"), 95);
}

TEST(FtPhysics, SurvivesMaskedOuterLayersAndAMaskedChamber) {
  for (const std::vector<int>& layers : {std::vector{1, 2, 31, 32, 47, 48}, {33, 34, 35, 36, 37, 38, 39, 40}}) {
    Conditions conditions = ft_conditions();
    conditions.tables["mask"] = mask_of(layers);
    const Quality figures = quality_of(simulate_ft(200), conditions);
    EXPECT_GT(figures.at("efficiency"), 95);
    EXPECT_LT(figures.at("ghosts"), 2);
  }
}

TEST(FtPhysics, ReadsDriftTimesWithOffsets) {
  Conditions conditions = ft_conditions({{"simulate.drift_times", true}});
  conditions.tables["drift.curve"] = {
      "curve", {{"time_ns", std::vector{0., 50., 150.}}, {"radius_cm", std::vector{0., 0.3, 0.505}}}};
  const Conditions uncorrected = conditions;
  Table offsets = mask_of({1, 2, 3, 4, 17, 18, 19, 20, 33, 34, 35, 36});
  offsets.columns.emplace_back("offset_ns", std::vector<double>(offsets.rows(), 30));
  conditions.tables["drift.offsets"] = offsets;
  const FtSample sample = simulate_ft(200, conditions);
  expect_good(quality_of(sample, conditions));
  EXPECT_LT(quality_of(sample, uncorrected).at("completeness"), 90);
}

TEST(FtPhysics, UsesTheResolutionCurve) {
  Conditions conditions = ft_conditions({{"find.line_tolerance_cm", 0.1}});
  conditions.tables["straw.resolution"] = {"curve", {{"radius_cm", std::vector{0.}}, {"sigma_um", std::vector{250.}}}};
  const Quality figures = simulated_quality(300, conditions);
  expect_good(figures, 0.7);
  EXPECT_NEAR(figures.at("pull_x"), 1.05, 0.2);
}

TEST(FtPhysics, FollowsAnEditedGeometry) {
  Conditions conditions = ft_conditions();
  const Table whole = ft::geometry_table(conditions, false);
  Table edited = whole;
  edited.resize(0);
  // Without the first double layer, and with FT6 moved.
  for (Column& column : edited.columns) column.append(whole[column.name()], 2, 46);
  for (double& z : edited["z_cm"].values<double>().last(8)) z += 15;
  for (double& x : edited["x_col0_cm"].values<double>().last(8)) x += 0.3;
  conditions.tables["geometry"] = edited;
  const Quality figures = simulated_quality(200, conditions);
  expect_good(figures);
  EXPECT_NEAR(figures.at("pull_x"), 1, 0.2);
}

TEST(FtPhysics, FitsLayersThatHaveNoCloseMate) {
  Conditions conditions = ft_conditions();
  Table edited = ft::geometry_table(conditions, false);
  const auto z = edited["z_cm"].values<double>();
  for (std::size_t layer = 1; layer < z.size(); layer += 4) z[layer] += 1;
  conditions.tables["geometry"] = edited;
  const Quality figures = simulated_quality(300, conditions);
  expect_good(figures);
  for (const char* pull : {"pull_x", "pull_tx", "pull_qop"}) EXPECT_NEAR(figures.at(pull), 1, 0.2) << pull;
}

TEST(FtPhysics, SeparatesTracksThatShareTheirXProjection) {
  FtEvent event = straight_track(0, 0.06, 0, 0.04);
  const FtEvent below = straight_track(0, 0.06, 0, -0.03);
  event.insert(event.end(), below.begin(), below.end());
  const Tables result = run({event});
  std::vector<double> slopes = numbers(result["tracks"]["ty"]);
  std::sort(slopes.begin(), slopes.end());
  EXPECT_THAT(slopes, ElementsAre(testing::DoubleNear(-0.03, 1e-3), testing::DoubleNear(0.04, 1e-3)));
}

TEST(FtPhysics, KeepsBothHitsOfASteepTrackInALayer) {
  const FtEvent track = straight_track(-190, 0.45, 20, 0);
  ASSERT_GT(track.size(), 50);
  EXPECT_THAT(numbers(run({track})["tracks"]["n_hits"]), ElementsAre(track.size()));
}

TEST(FtPhysics, Chi2AndResidualsMatchTheResolution) {
  const Tables result = run(simulate_ft(300).events);
  const Table& tracks = result["tracks"];
  std::vector<double> reduced;
  for (std::size_t row = 0; row < tracks.rows(); ++row)
    reduced.push_back(tracks["chi2"].number(row) / tracks["ndf"].number(row));
  EXPECT_NEAR(quality::median(reduced).value(), 1, 0.1);
  EXPECT_NEAR(quality::width(numbers(result["track_hits"]["residual_cm"])).value(), 0.008, 0.0015);
}

TEST(FtPhysics, CorrelationsMatchTheScatterOfTheFits) {
  const FtSample sample = simulate_ft(
      1200, ft_conditions({{"simulate.particles", 1}, {"simulate.max_angle_deg", 5}, {"simulate.noise", 0}}));
  const Table& truth = sample.particles;
  const Tables result = run(sample.events);
  const Table& tracks = result["tracks"];
  for (const auto& [a, b, name] : {std::tuple{"x_cm", "tx", "corr_x_tx"}, {"y_cm", "ty", "corr_y_ty"}}) {
    double seen = 0;
    double stated = 0;
    double count = 0;
    for (const Match match : lone_tracks(result, truth)) {
      const std::size_t track = match.track;
      if (tracks["n_hits_ft12"].integer(track) < 14) continue;
      const auto pull = [&](const std::string& own) {
        return (tracks[own].number(track) - truth[own].number(match.particle)) / tracks["sigma_" + own].number(track);
      };
      seen += pull(a) * pull(b);
      stated += tracks[name].number(track);
      ++count;
    }
    ASSERT_GT(count, 400);
    EXPECT_NEAR(seen / count, stated / count, 0.15) << name;
  }
}

TEST(FtConditions, RefusalsNameTheRow) {
  const auto with = [](const std::string& key, const Table& table) {
    Conditions conditions = ft_conditions();
    conditions.tables[key] = table;
    return ft::Reconstructor(conditions, {Backend::cpu});
  };
  const auto changed = [](const char* column, auto value) {
    Table layers = ft::geometry_table(ft_conditions(), false);
    layers[column].values<decltype(value)>()[4] = value;
    return layers;
  };
  EXPECT_REFUSAL(with("mask", {"dead", {{"straw", std::vector{5, 99999}}}}),
                 "dead, data row 2: the geometry has no straw 99999");
  EXPECT_REFUSAL(with("geometry", changed("stereo_deg", 0.0)), "row 5: layer 5 must be a stereo layer");
  EXPECT_REFUSAL(with("geometry", changed("z_cm", 100.0)), "layer 5 at z = 100");
  EXPECT_REFUSAL(with("geometry", changed("x_col0_cm", std::nan(""))), "row 5: x_col0_cm is nan");
  EXPECT_REFUSAL(with("geometry", changed("first_tube_id", 1)), "straw 1 is there twice");
  EXPECT_REFUSAL(with("masks", {}), "takes no table");
}

}  // namespace
}  // namespace hitweave::test
