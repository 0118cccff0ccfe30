// What the fit says of a track, against the simulated particle: its errors, its charge and its origin.

#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "detectors/stt/columns.hpp"
#include "hitweave/extrapolate.hpp"
#include "physics/units.hpp"
#include "quality/statistics.hpp"
#include "stt/sample.hpp"
#include "support/pulls.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using Numbers = std::function<double(const char*)>;

const Changes kNoMaterial{
    {"material.straws_x0_per_m", 0.0}, {"material.vertex_detector_x0", 0.0}, {"material.pipe_x0", 0.0}};

/// Pions from the target, one to an event.
class LonePions {
 public:
  LonePions(int events, const Changes& own, const Changes& more = {}) {
    const Changes changes = with(with({{"simulate.particles", 1}, {"simulate.displaced", 0.0}}, own), more);
    sample_ = simulate_stt(events, stt_conditions(changes));
    reconstruct(changes);
  }

  void reconstruct(const Changes& changes) {
    stt::Reconstructor reconstructor(stt_conditions(changes), {Backend::cpu});
    conditions_ = reconstructor.conditions();
    const Tables result = run_events(reconstructor, sample_.events);
    tracks_ = result["tracks"];
    matches_ = lone_tracks(result, sample_.particles);
  }

  void carry_to(double z_cm) { tracks_ = extrapolate("stt", conditions_, tracks_, z_cm); }

  /// `value(track, particle)` for each pair, but where that is NaN.
  [[nodiscard]] std::vector<double> each(const std::function<double(const Numbers&, const Numbers&)>& value) const {
    std::vector<double> values;
    for (const Match match : matches_) {
      const double own = value([&](const char* name) { return tracks_[name].number(match.track); },
                               [&](const char* name) { return sample_.particles[name].number(match.particle); });
      if (!std::isnan(own)) values.push_back(own);
    }
    return values;
  }

  [[nodiscard]] const Table& tracks() const { return tracks_; }

 private:
  SttSample sample_;
  Conditions conditions_;
  Table tracks_;
  std::vector<Match> matches_;
};

double curvature_of(const Numbers& truth) { return -truth("charge") * 2 * physics::kGevPerTeslaCm / truth("pt_gev"); }

double curvature_pull(const Numbers& track, const Numbers& truth) {
  return (track("curvature_per_cm") - curvature_of(truth)) / track("sigma_curvature_per_cm");
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

TEST(SttErrors, AreTrueForPerfectHelices) {
  const LonePions pions(500, {{"simulate.pt_min_gev", 0.3}, {"simulate.min_angle_deg", 30}, {"vertex.sigma_cm", 0.0}},
                        kNoMaterial);
  // Without the target, the error also covers that the skewed hits may fit another curvature.
  expect_unit_pulls("curvature", pions.each(curvature_pull), 0.3);
  expect_unit_pulls("dip", pions.each([](const Numbers& track, const Numbers& truth) {
    return track("has_z") == 0 ? NAN : (track("tan_dip") - truth("pz_gev") / truth("pt_gev")) / track("sigma_tan_dip");
  }));
}

TEST(SttErrors, AreTrueForShortTracksThatAreTiedToTheTarget) {
  const Changes forward{{"simulate.pt_min_gev", 0.3},
                        {"simulate.min_angle_deg", 11},
                        {"simulate.max_angle_deg", 15},
                        {"vertex.primary_share", 0.999},
                        {"simulate.noise_hits", 0.0}};
  for (const Changes& material : {Changes{}, kNoMaterial}) {
    expect_unit_pulls("curvature",
                      LonePions(900, forward, material).each([](const Numbers& track, const Numbers& truth) {
                        return track("vertex") == 2 && track("n_hits") < 15 ? curvature_pull(track, truth) : NAN;
                      }));
  }
}

TEST(SttErrors, CoverTheDirectionAndTheMomentumAtProduction) {
  const LonePions pions(800, {{"simulate.pt_max_gev", 0.4}, {"simulate.min_angle_deg", 25}});
  expect_unit_pulls("phi", pions.each([](const Numbers& track, const Numbers& truth) {
    const double miss = track("phi_rad") - std::atan2(truth("py0_gev"), truth("px0_gev"));
    return track("charge") != truth("charge") ? NAN
                                              : std::remainder(miss, 2 * std::numbers::pi) / track("sigma_phi_rad");
  }));
  const auto bias_of = [&](const char* name) {
    return quality::median(pions.each([&](const Numbers& track, const Numbers& truth) {
             return truth("pt_gev") > 0.15 ? NAN : track(name) / std::hypot(truth("px0_gev"), truth("py0_gev")) - 1;
           }))
        .value_or(1);
  };
  EXPECT_NEAR(bias_of("pt0_gev"), 0, 0.007);
  EXPECT_LT(bias_of("pt_gev"), -0.015);
  for (std::size_t row = 0; row < pions.tracks().rows(); ++row)
    EXPECT_TRUE(is_positive_definite(pions.tracks(), row, stt::kPerigeeCorrelationNames)) << row;
}

TEST(SttErrors, ZIsRightOrItsErrorSaysSo) {
  const LonePions pions(1500, {{"simulate.noise_hits", 30.0}});
  const auto is_far_off = [](const Numbers& track, const Numbers& truth) -> double {
    if (track("has_z") == 0) return track("pz_gev") == 0 ? NAN : 1.0;
    return std::abs(track("z0_cm") - truth("vz_cm")) > std::max(10.0, 4 * track("sigma_z0_cm")) ? 1 : 0;
  };
  EXPECT_LT(mean_of(pions.each(is_far_off)), 0.01);
}

TEST(SttCharge, OfSlowPionsIsRightAndTheDoubtfulOnesAreKnown) {
  const LonePions pions(800,
                        {{"simulate.pt_min_gev", 0.07}, {"simulate.pt_max_gev", 0.1}, {"simulate.min_angle_deg", 25}});
  const auto right_if_surer_than = [&](double chance) {
    return mean_of(pions.each([&](const Numbers& track, const Numbers& truth) -> double {
      return track("direction_chance") < chance ? NAN : static_cast<double>(track("charge") == truth("charge"));
    }));
  };
  EXPECT_GT(right_if_surer_than(0), 0.8);
  EXPECT_GT(right_if_surer_than(0.95), 0.96);
}

TEST(SttOrigin, ABeamOffTheAxisBiasesNoMomentum) {
  LonePions pions(500, {{"simulate.pt_min_gev", 0.7}, {"simulate.min_angle_deg", 30}, {"beam.x_cm", 0.2}});
  const auto bias = [&] {
    return quality::median(pions.each([](const Numbers& track, const Numbers& truth) {
             return (track("pt_gev") / truth("pt_gev") - 1) * truth("charge") * std::copysign(1, truth("py0_gev"));
           }))
        .value_or(1);
  };
  EXPECT_NEAR(bias(), 0, 0.004);
  pions.reconstruct({});
  EXPECT_GT(std::abs(bias()), 0.02);
}

TEST(SttOrigin, DaughtersFromAfarAreSeldomTiedToTheTarget) {
  const LonePions pions(800,
                        {{"simulate.pt_min_gev", 0.2}, {"simulate.min_angle_deg", 30}, {"simulate.displaced", 1.0}});
  const std::vector<double> tied = pions.each([](const Numbers& track, const Numbers& truth) -> double {
    const double pt = std::hypot(truth("px0_gev"), truth("py0_gev"));
    const double across = (truth("vx_cm") * truth("py0_gev") - truth("vy_cm") * truth("px0_gev")) / pt;
    return std::abs(across) < 2 ? NAN : static_cast<double>(track("vertex") > 0);
  });
  ASSERT_GT(tied.size(), 50);
  EXPECT_LT(mean_of(tied), 0.05);
}

TEST(SttExtrapolation, MeetsThePerfectHelixAtAPlaneOnItsSide) {
  constexpr double kPlaneCm = 60;
  LonePions pions(600, {{"simulate.pt_min_gev", 0.3}, {"simulate.min_angle_deg", 25}, {"simulate.max_angle_deg", 60}},
                  kNoMaterial);
  pions.carry_to(kPlaneCm);
  const auto flat_path = [](const Numbers& truth) {
    return (kPlaneCm - truth("vz_cm")) * truth("pt_gev") / truth("pz_gev");
  };
  expect_unit_pulls("x", pions.each([&](const Numbers& track, const Numbers& truth) {
    const double curvature = curvature_of(truth);
    const double phi = std::atan2(truth("py0_gev"), truth("px0_gev"));
    const double x = truth("vx_cm") + (std::sin(phi + curvature * flat_path(truth)) - std::sin(phi)) / curvature;
    return (track("x_cm") - x) / track("sigma_x_cm");
  }));
  const std::vector<double> paths = pions.each([&](const Numbers& track, const Numbers& truth) {
    return track("path_cm") / std::hypot(flat_path(truth), kPlaneCm - truth("vz_cm"));
  });
  EXPECT_NEAR(quality::median(paths).value_or(0), 1, 0.002);
}

}  // namespace
}  // namespace hitweave::test
