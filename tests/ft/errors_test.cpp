// The errors of fitted tracks, at the first layer and wherever they are carried.

#include <cmath>

#include "ft/sample.hpp"
#include "hitweave/extrapolate.hpp"
#include "physics/plane_columns.hpp"
#include "support/files.hpp"
#include "support/pulls.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using physics::plane_columns::kCorrelationNames;

/// Muons from the target, one to an event.
struct LoneMuons {
  explicit LoneMuons(const Changes& changes = {}, int events = 900) {
    const Conditions stated = ft_conditions(with({{"simulate.particles", 1}, {"simulate.max_angle_deg", 6}}, changes));
    const FtSample sample = simulate_ft(events, stated);
    ft::Reconstructor reconstructor(stated, {Backend::cpu});
    conditions = reconstructor.conditions();
    const Tables result = run(reconstructor, sample.events);
    tracks = result["tracks"];
    particles = sample.particles;
    matches = lone_tracks(result, particles);
  }

  [[nodiscard]] Table at(double z_cm) const { return extrapolate("ft", conditions, tracks, z_cm); }

  Conditions conditions;
  Table tracks, particles;
  std::vector<Match> matches;
};

TEST(FtErrors, TracksHighInTheDipoleHaveTheirMomentum) {
  const LoneMuons muons({{"simulate.p_min_gev", 3}}, 1500);
  std::vector<double> pulls;
  for (const Match match : muons.matches) {
    const std::size_t track = match.track;
    const auto truth = [&](const char* name) { return muons.particles[name].number(match.particle); };
    if (std::abs(truth("y_cm")) < 12 || muons.tracks["n_hits_ft56"].integer(track) < 8) continue;
    const double qop = truth("charge") / std::hypot(truth("px_gev"), truth("py_gev"), truth("pz_gev"));
    const double fitted = muons.tracks["qop_per_gev"].number(track);
    pulls.push_back((fitted - qop) / muons.tracks["sigma_qop_per_gev"].number(track) * truth("charge"));
  }
  expect_unit_pulls("q/p", pulls);
}

TEST(FtErrors, CovariancesArePositiveDefiniteWhereNothingScatters) {
  for (const Changes& changes : {Changes{{"simulate.p_min_gev", 100}, {"simulate.p_max_gev", 1000}},
                                 Changes{{"material.layer_x0", 0.0}, {"material.gap_x0_per_m", 0.0}}}) {
    const LoneMuons muons(changes, 300);
    ASSERT_GT(muons.tracks.rows(), 200);
    for (std::size_t row = 0; row < muons.tracks.rows(); ++row)
      EXPECT_TRUE(is_positive_definite(muons.tracks, row, kCorrelationNames)) << row;
  }
}

TEST(FtExtrapolation, MeetsTheParticleAtTheTimeOfFlightWall) {
  const LoneMuons muons;
  const Table wall = muons.at(774);
  for (const std::string axis : {"x", "y"}) {
    std::vector<double> pulls;
    for (const auto [track, particle] : muons.matches) {
      const double truth = muons.particles[axis + "774_cm"].number(particle);
      if (std::isnan(truth)) continue;
      pulls.push_back((wall[axis + "_cm"].number(track) - truth) / wall["sigma_" + axis + "_cm"].number(track));
    }
    expect_unit_pulls(axis, pulls);
  }
  for (const Match match : muons.matches) {
    const std::size_t track = match.track;
    if (wall["reached"].integer(track) == 0) continue;
    const auto way = [&](const char* name) { return wall[name].number(track) - muons.tracks[name].number(track); };
    const double chord = std::hypot(way("x_cm"), way("y_cm"), way("z_cm"));
    EXPECT_THAT(wall["path_cm"].number(track) / chord, testing::AllOf(testing::Ge(1), testing::Lt(1.06)));
    EXPECT_TRUE(is_positive_definite(wall, track, kCorrelationNames));
  }
}

TEST(FtExtrapolation, GoesBackThroughTheSolenoidToTheTarget) {
  const LoneMuons muons;
  const Table target = muons.at(0);
  for (const std::string name : {"x_cm", "y_cm"}) {
    std::vector<double> pulls;
    for (const Match match : muons.matches)
      pulls.push_back(target[name].number(match.track) / target["sigma_" + name].number(match.track));
    expect_unit_pulls(name, pulls);
  }
  EXPECT_THAT(numbers(target["path_cm"]), testing::Each(testing::Lt(-290)));
}

TEST(FtExtrapolation, AtItsOwnPlaneATrackIsItself) {
  const LoneMuons muons({}, 5);
  const Table same = muons.at(muons.tracks["z_cm"].number(0));
  for (const char* name : {"x_cm", "ty", "qop_per_gev", "sigma_y_cm", "corr_x_tx"})
    EXPECT_NEAR(same[name].number(0), muons.tracks[name].number(0), 1e-5) << name;
}

TEST(FtExtrapolation, RefusalsNameTheirCause) {
  const LoneMuons muons({}, 5);
  EXPECT_REFUSAL(muons.at(std::nan("")), "z_cm");
  EXPECT_REFUSAL(extrapolate("velo", muons.conditions, muons.tracks, 0), "velo");
  EXPECT_REFUSAL(extrapolate("ft", muons.conditions, muons.particles, 0), "no column");
  Conditions unknown_solenoid = default_conditions("ft");
  unknown_solenoid.settings.set("field.dipole_tm", -3.0);
  EXPECT_REFUSAL(extrapolate("ft", unknown_solenoid, muons.tracks, 0), "field.solenoid_t");
}

}  // namespace
}  // namespace hitweave::test
