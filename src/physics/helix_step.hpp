#pragma once

// The errors of a track in a solenoid, from one point of its circle to another.

#include "physics/kalman.hpp"

namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE {

/// A way along a circle of curvature k, which turns the direction by some angle.
template <class Number>
struct CircleStep {
  Number lever;       // sin(turn) / k
  Number half_lever;  // tan(turn / 2) / k
  Number curvature;

  /// From its length, for a turn of up to about a radian.
  HITWEAVE_FN static CircleStep of_short(Number path, Number curvature) {
    const Number turn_squared = min(square(path * curvature), Number(2.0F));
    return {less_product(path, path * (1.0F / 6), turn_squared), fused(path * (1.0F / 24), turn_squared, 0.5F * path),
            curvature};
  }
};

/// Circles side by side cross after a quarter of a turn, so offset and angle trade places as in a rotation:
///   offset' = cos(turn) offset + lever angle + (1 - cos(turn)) / k^2 curvature
///   angle'  = -k sin(turn) offset + cos(turn) angle + lever curvature
/// (Strandlie and Wittek, Nucl. Instrum. Meth. A 566 (2006) 687). That is four shears, which `carried` applies to what
/// it holds. `field` is the field on the way, over that for which the curvature is stated.
template <class Number, class Field, class Carried>
HITWEAVE_FN void go_along(const CircleStep<Number>& step, Field field, Carried&& carried) {
  using namespace bend;
  carried.template shear<kOffset, kAngle>(step.half_lever);
  carried.template shear<kAngle, kOffset>(-square(step.curvature) * step.lever);
  carried.template shear<kAngle, kCurvature>(step.lever * field);
  carried.template shear<kOffset, kAngle>(step.half_lever);
}

/// The transpose of that in the nominal field, for a smoother.
template <class Number, class Carried>
HITWEAVE_FN void go_back_along(const CircleStep<Number>& step, Carried&& carried) {
  using namespace bend;
  carried.template shear<kAngle, kOffset>(step.half_lever);
  carried.template shear<kCurvature, kAngle>(step.lever);
  carried.template shear<kOffset, kAngle>(-square(step.curvature) * step.lever);
  carried.template shear<kAngle, kOffset>(step.half_lever);
}

template <int kSize, class Number>
struct CarriedErrors {
  Covariance<kSize, Number>& c;

  template <int kTo, int kFrom>
  HITWEAVE_FN void shear(Number factor) const {
    physics::shear<kTo, kFrom>(c, factor);
  }
};

template <int kSize, class Number, class Field>
HITWEAVE_FN void transport(Covariance<kSize, Number>& c, const CircleStep<Number>& step, Field field) {
  go_along(step, field, CarriedErrors<kSize, Number>{c});
}

/// What a scattering angle of variance 1 in space adds to the variances of a helix.
template <class Number>
struct HelixScattering {
  Number of_angle, of_tan_dip;
  Number of_relative_curvature;  // as pT changes with the dip

  HITWEAVE_FN explicit HelixScattering(Number tan_dip)
      : of_angle(1.0F + square(tan_dip)), of_tan_dip(square(of_angle)), of_relative_curvature(square(tan_dip)) {}
};

}  // namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE
