// Each way of carrying a track against an exact solution, and each Jacobian against numerical derivatives.

#include "physics/propagation.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "detectors/straws/magnet_models.hpp"
#include "physics/extrapolation.hpp"
#include "physics/forward_track.hpp"
#include "physics/helix_step.hpp"
#include "physics/kick_map.hpp"
#include "physics/units.hpp"

namespace hitweave::test {
namespace {

using physics::Matrix5;
using physics::Parameters;
using physics::TrackAtPlane;

physics::Field uniform_field(const physics::Vector3& tesla) {
  const std::vector<double> edges{-1000, 1000};
  physics::FieldMap map{{edges, edges, edges}, {}};
  map.sample([&](const physics::Vector3&) { return tesla; });
  return {{map}};
}

/// Central differences of a function of the first `kSize` parameters.
template <int kSize = 5, class Function>
Matrix5 derivatives_of(Function function, const Parameters& at, double step) {
  Matrix5 derivatives{};
  for (int by = 0; by < kSize; ++by) {
    Parameters above = at;
    Parameters below = at;
    above[by] += step;
    below[by] -= step;
    above = function(above);
    below = function(below);
    for (int of = 0; of < kSize; ++of) derivatives[of][by] = (above[of] - below[of]) / (2 * step);
  }
  return derivatives;
}

TEST(Propagation, FollowsAHelixInAUniformField) {
  constexpr double kTesla = 2;
  constexpr double kSlope = 0.75;
  constexpr double kLength = 150;
  for (const double qop : {2.5, -2.5}) {
    physics::UncertainTrack track{{0, {0, 0, kSlope, 0, qop}}};
    ASSERT_TRUE(physics::carry(uniform_field({0, 0, kTesla}), {}, kLength, track));
    const double path = kLength * std::hypot(1, kSlope);
    const double turn = -qop * physics::kGevPerTeslaCm * kTesla * path;
    EXPECT_NEAR(track.parameters[0], kSlope * kLength * std::sin(turn) / turn, 1e-3);
    EXPECT_NEAR(track.parameters[1], kSlope * kLength * (1 - std::cos(turn)) / turn, 1e-3);
    EXPECT_NEAR(track.parameters[2], kSlope * std::cos(turn), 1e-5);
    EXPECT_NEAR(track.parameters[3], kSlope * std::sin(turn), 1e-5);
    EXPECT_NEAR(track.path, path, 1e-3);
  }
}

TEST(Propagation, ATrackThatTurnsBackReachesNoPlane) {
  physics::UncertainTrack track{{0, {0, 0, 0, 0, 10}}};
  EXPECT_FALSE(physics::carry(uniform_field({0, 1, 0}), {}, 40, track));
}

TEST(Propagation, RungeKuttasJacobianHoldsInBothMagnets) {
  const physics::Field field{{straws::dipole_model(), straws::solenoid_model(2)}};
  for (const TrackAtPlane& start :
       {TrackAtPlane{401.3, {31.7, 17.2, 0.21, 0.06, 1.4}}, TrackAtPlane{521.7, {-44.1, -23.3, -0.4, -0.05, -0.9}},
        TrackAtPlane{211.2, {11.3, -8.4, 0.1, -0.08, 2}, -1}}) {
    const auto stepped = [&](const Parameters& parameters, Matrix5* jacobian = nullptr) {
      TrackAtPlane track{start.z, parameters, start.sense};
      physics::runge_kutta_step(field, 6, track, jacobian);
      return track.parameters;
    };
    Matrix5 stated{};
    stepped(start.parameters, &stated);
    const Matrix5 numerical = derivatives_of(stepped, start.parameters, 1e-4);
    for (int i = 0; i < 5; ++i) {
      for (int j = 0; j < 5; ++j)
        EXPECT_NEAR(stated[i][j], numerical[i][j], 5e-5 + 1e-3 * std::abs(numerical[i][j])) << i << " by " << j;
    }
  }
}

physics::ForwardTrack<float> forward_track(const Parameters& p) {
  const auto narrow = [&](int i) { return static_cast<float>(p[i]); };
  return {narrow(0), narrow(1), narrow(2), narrow(3), narrow(4)};
}

TEST(Propagation, TheJacobianOfADriftAndAKickHolds) {
  using namespace physics::forward;
  physics::ForwardJacobian<float> stated{};
  const auto stepped = [&](const Parameters& parameters) {
    physics::ForwardTrack<float> track = forward_track(parameters);
    const float stretch = physics::path_per_z(track.sx, track.sy);
    physics::drift(track, 25.0F, stretch, stated);
    physics::deflect(track, {0.004F, 0.05F, -0.008F}, stretch, stated);
    return Parameters{track.x, track.y, track.sx, track.sy, track.qop};
  };
  const Parameters start{3, -2, 0.3, 0.08, 1.2};
  const Matrix5 numerical = derivatives_of(stepped, start, 1e-2);
  stepped(start);
  EXPECT_NEAR(stated.x_per_sx, numerical[kX][kSx], 0.01);
  EXPECT_NEAR(stated.y_per_sy, numerical[kY][kSy], 0.01);
  EXPECT_NEAR(stated.sx_per_qop, numerical[kSx][kQop], 1e-4);
  EXPECT_NEAR(stated.sy_per_qop, numerical[kSy][kQop], 4e-4);
  // What it leaves out is small beside what it keeps.
  EXPECT_LT(std::abs(numerical[kX][kSy]), 0.03 * stated.x_per_sx);
  EXPECT_LT(std::abs(numerical[kSx][kSy]), 0.015);
}

TEST(Propagation, KicksFollowRungeKuttaThroughTheDipole) {
  constexpr double kFirst = 300;
  constexpr float kStep = 25;
  constexpr int kSteps = 16;
  const physics::Field field{{straws::dipole_model()}};
  physics::UncertainTrack exact{{kFirst, {10, 14, 0.05, 0.045, 1}}};
  const double stretch_at_start = exact.stretch();
  physics::ForwardTrack<float> track = forward_track({10, 14, 0.05 / stretch_at_start, 0.045 / stretch_at_start, 1});
  for (int step = 0; step <= kSteps; ++step) {
    const auto z = [&](int plane) { return kFirst + double{kStep} * std::clamp(plane, 0, kSteps); };
    std::vector<physics::KickCell> cells;
    const physics::KickPlane plane =
        physics::add_kick_plane(field, {z(step - 1), z(step), z(step + 1)}, {-120, 120, -40, 40}, cells);
    const float stretch = physics::path_per_z(track.sx, track.sy);
    const float dz = step == 0 ? 0 : kStep;
    const auto kick = physics::kick_ahead(track, stretch, dz, plane, cells.data());
    physics::ForwardJacobian<float> unused{};
    physics::drift(track, dz, stretch, unused);
    physics::deflect(track, kick.on(track, stretch, plane), stretch, unused);
  }
  ASSERT_TRUE(physics::carry(field, {}, kFirst + kSteps * kStep, exact));
  ASSERT_LT(exact.parameters[2], -0.3);
  EXPECT_NEAR(track.x, exact.parameters[0], 0.1);
  EXPECT_NEAR(track.y, exact.parameters[1], 0.1);
  EXPECT_NEAR(track.sx, exact.parameters[2] / exact.stretch(), 5e-4);
  EXPECT_NEAR(track.sy, exact.parameters[3] / exact.stretch(), 5e-4);
}

/// A change of the parameters, which a step carries along.
struct Deviation {
  Parameters of{};

  template <int kTo, int kFrom>
  void shear(float factor) {
    of[kTo] += factor * of[kFrom];
  }
};

TEST(Propagation, TheJacobianAlongACircleHolds) {
  constexpr double kCurvature = 0.04;
  constexpr double kPath = 8;
  constexpr double kTurn = kCurvature * kPath;
  const double end_x = std::sin(kTurn) / kCurvature;
  const double end_y = (1 - std::cos(kTurn)) / kCurvature;
  // Another circle, where it crosses the normal at this one's end.
  const auto at_end = [&](const Parameters& p) {
    const double radius = 1 / p[2];
    const double dx = -radius * std::sin(p[1]) - end_x;
    const double dy = p[0] + radius * std::cos(p[1]) - end_y;
    const double along = dx * std::cos(kTurn) + dy * std::sin(kTurn);
    const double across = dy * std::cos(kTurn) - dx * std::sin(kTurn);
    return Parameters{across - std::sqrt(radius * radius - along * along), -std::asin(along / radius), p[2]};
  };
  const Matrix5 numerical = derivatives_of<3>(at_end, {0, 0, kCurvature}, 1e-6);
  for (int by = 0; by < 3; ++by) {
    Deviation deviation;
    deviation.of[by] = 1;
    physics::go_along(physics::CircleStep<float>::of_short(kPath, kCurvature), 1.0F, deviation);
    for (int of = 0; of < 3; ++of)
      EXPECT_NEAR(deviation.of[of], numerical[of][by], 1e-3 * std::abs(numerical[of][by])) << of << " by " << by;
  }
}

TEST(Propagation, TheErrorsOfSlopesFollowFromThoseOfDirectionCosines) {
  const auto slopes = [](Parameters p) {
    const double sz = std::sqrt(1 - p[2] * p[2] - p[3] * p[3]);
    return Parameters{p[0], p[1], p[2] / sz, p[3] / sz, p[4]};
  };
  const Parameters start{0, 0, 0.5, -0.3, 1};
  Matrix5 before{};
  physics::ForwardCovariance<float> stated{};
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) before[i][j] = stated(i, j) = i == j ? 2.0F : 0.1F * static_cast<float>(i + j);
  }
  const physics::ForwardTrack<float> there = forward_track(slopes(start));
  physics::to_slopes(stated, there.sx, there.sy, physics::path_per_z(0.5F, -0.3F));
  const Matrix5 numerical = physics::transported(before, derivatives_of(slopes, start, 1e-6));
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j <= i; ++j) EXPECT_NEAR(stated(i, j), numerical[i][j], 1e-4) << i << ", " << j;
  }
}

}  // namespace
}  // namespace hitweave::test
