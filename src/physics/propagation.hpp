#pragma once

// A track's way through any field, on the host and in double precision.

#include <array>

#include "physics/field.hpp"

namespace hitweave::physics {

/// x, y, tx = dx/dz, ty = dy/dz, and charge over momentum.
using Parameters = std::array<double, 5>;
using Matrix5 = std::array<Parameters, 5>;

struct TrackAtPlane {
  double z;
  Parameters parameters;
  double sense = 1;  ///< -1 for a particle that flies towards lower z

  /// Path length per unit z.
  [[nodiscard]] double stretch() const;
};

/// One step of the classical Runge-Kutta method, on the equations of motion of Bugge and Myrheim, Nucl. Instrum. Meth.
/// 179 (1981) 365. Returns the path length, with the sign of dz. If `jacobian` is given, it gets the derivatives of the
/// new parameters by the old ones, with the field's gradients.
double runge_kutta_step(const Field& field, double dz, TrackAtPlane& track, Matrix5* jacobian = nullptr);

/// The longest step along z for which that is good to micrometres.
double longest_step(const Field& field, const TrackAtPlane& track);

/// jacobian * covariance * transposed jacobian.
Matrix5 transported(const Matrix5& covariance, const Matrix5& jacobian);

}  // namespace hitweave::physics
