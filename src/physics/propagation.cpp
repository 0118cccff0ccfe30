#include "physics/propagation.hpp"

#include <algorithm>
#include <cmath>

#include "physics/units.hpp"

namespace hitweave::physics {
namespace {

/// d(tx, ty)/dz, over kGevPerTeslaCm * qop * stretch. It is linear in the field.
std::array<double, 2> force_of(const Vector3& b, double tx, double ty) {
  return {ty * b[2] + tx * ty * b[0] - (1 + tx * tx) * b[1], (1 + ty * ty) * b[0] - tx * ty * b[1] - tx * b[2]};
}

/// The field's derivatives by x and y.
std::array<Vector3, 2> gradients_at(const Field& field, const Vector3& point) {
  constexpr double kReachCm = 0.01;
  std::array<Vector3, 2> gradients{};
  for (int along = 0; along < 2; ++along) {
    for (const double reach : {-kReachCm, kReachCm}) {
      Vector3 there = point;
      there[along] += reach;
      const Vector3 tesla = field.at(there);
      for (int axis = 0; axis < 3; ++axis) gradients[along][axis] += tesla[axis] / (2 * reach);
    }
  }
  return gradients;
}

/// The equations of motion at one point.
struct Motion {
  Parameters rate;                    ///< of the parameters along z
  std::array<Parameters, 2> turning;  ///< derivatives of the rates of tx and ty by the parameters

  Motion(const TrackAtPlane& track, const Vector3& b, const std::array<Vector3, 2>& gradients) {
    const auto [x, y, tx, ty, qop] = track.parameters;
    const double stretch = track.stretch();
    const double per_qop = track.sense * kGevPerTeslaCm * stretch;
    const double strength = per_qop * qop;
    const std::array force = force_of(b, tx, ty);
    const std::array by_x = force_of(gradients[0], tx, ty);
    const std::array by_y = force_of(gradients[1], tx, ty);
    const std::array by_tx{ty * b[0] - 2 * tx * b[1], -ty * b[1] - b[2]};
    const std::array by_ty{b[2] + tx * b[0], 2 * ty * b[0] - tx * b[1]};
    rate = {tx, ty, strength * force[0], strength * force[1], 0};
    for (int i = 0; i < 2; ++i) {
      const double growth = force[i] / (stretch * stretch);
      turning[i] = {strength * by_x[i], strength * by_y[i], strength * (by_tx[i] + growth * tx),
                    strength * (by_ty[i] + growth * ty), per_qop * force[i]};
    }
  }

  /// The rate of a Jacobian along z.
  [[nodiscard]] Matrix5 rate_of(const Matrix5& jacobian) const {
    Matrix5 change{jacobian[2], jacobian[3]};
    for (int i = 0; i < 2; ++i) {
      for (int k = 0; k < 5; ++k) {
        for (int j = 0; j < 5; ++j) change[2 + i][j] += turning[i][k] * jacobian[k][j];
      }
    }
    return change;
  }
};

Parameters plus(Parameters start, double factor, const Parameters& change) {
  for (int i = 0; i < 5; ++i) start[i] += factor * change[i];
  return start;
}

Matrix5 plus(Matrix5 start, double factor, const Matrix5& change) {
  for (int i = 0; i < 5; ++i) start[i] = plus(start[i], factor, change[i]);
  return start;
}

}  // namespace

double TrackAtPlane::stretch() const {
  return std::sqrt(1 + parameters[2] * parameters[2] + parameters[3] * parameters[3]);
}

double runge_kutta_step(const Field& field, double dz, TrackAtPlane& track, Matrix5* jacobian) {
  constexpr Matrix5 kIdentity{{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}, {0, 0, 0, 0, 1}}};
  const TrackAtPlane start = track;
  std::array<Vector3, 2> gradients{};
  if (jacobian != nullptr) {
    const auto [x, y, tx, ty, qop] = start.parameters;
    gradients = gradients_at(field, {x + tx * dz / 2, y + ty * dz / 2, start.z + dz / 2});
    *jacobian = kIdentity;
  }
  Parameters rate{};
  Matrix5 jacobian_rate{};
  double path = 0;
  for (const auto& [reach, sixths] : {std::pair{0.0, 1.0}, {0.5, 2.0}, {0.5, 2.0}, {1.0, 1.0}}) {
    const TrackAtPlane trial{start.z + reach * dz, plus(start.parameters, reach * dz, rate), start.sense};
    const Motion motion(trial, field.at({trial.parameters[0], trial.parameters[1], trial.z}), gradients);
    rate = motion.rate;
    track.parameters = plus(track.parameters, sixths / 6 * dz, rate);
    path += sixths / 6 * dz * trial.stretch();
    if (jacobian == nullptr) continue;
    jacobian_rate = motion.rate_of(plus(kIdentity, reach * dz, jacobian_rate));
    *jacobian = plus(*jacobian, sixths / 6 * dz, jacobian_rate);
  }
  track.z += dz;
  return path;
}

double longest_step(const Field& field, const TrackAtPlane& track) {
  constexpr double kLongestPathCm = 10;  // short against the distance over which a magnet's field changes
  constexpr double kLargestTurn = 0.1;   // radians
  const Vector3 b = field.at({track.parameters[0], track.parameters[1], track.z});
  const double curvature =
      kGevPerTeslaCm * std::abs(track.parameters[4]) * std::sqrt(b[0] * b[0] + b[1] * b[1] + b[2] * b[2]);
  return kLargestTurn / std::max(curvature, kLargestTurn / kLongestPathCm) / track.stretch();
}

Matrix5 transported(const Matrix5& covariance, const Matrix5& jacobian) {
  Matrix5 half{};
  Matrix5 whole{};
  for (int i = 0; i < 5; ++i) {
    for (int k = 0; k < 5; ++k) half[i] = plus(half[i], jacobian[i][k], covariance[k]);
    for (int j = 0; j <= i; ++j) {
      for (int k = 0; k < 5; ++k) whole[i][j] += half[i][k] * jacobian[j][k];
      whole[j][i] = whole[i][j];
    }
  }
  return whole;
}

}  // namespace hitweave::physics
