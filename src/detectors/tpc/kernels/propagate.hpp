#pragma once

// A helix's way through the field and the gas.

#include "detectors/tpc/kernels/filter.hpp"
#include "math/arc_tangent.hpp"
#include "math/exponentials.hpp"
#include "physics/energy_loss.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

template <class Number>
HITWEAVE_FN Number field_factor(const FieldShape& shape, Number x, Number y, Number z) {
  const Number r = sqrt(fused(x, x, y * y));
  return shape.constant + z * (shape.z + shape.zz * z + shape.zr * r) + r * (shape.r + shape.rr * r);
}

/// What each cm of transverse path does to a pion.
template <class Number>
struct Material {
  Number angle_variance, dip_variance;
  Number curvature_gain, curvature_variance;  ///< relative
};

/// `sense` is 1 with the particle and -1 against it. Without a field, the momentum is taken to be a typical one.
template <class Number>
HITWEAVE_FN Material<Number> material_for(const Model& model, const Helix<Number>& helix, float sense) {
  constexpr float kTypicalPt = 0.35F;  // GeV/c
  constexpr float kLowestPt = 0.04F;   // anything softer is an electron, and far less affected than a pion
  constexpr float kHighestPt = 100;
  constexpr float kLeastCurvature = 1e-9F;  // per cm; keeps the division finite
  constexpr auto kMass = static_cast<float>(physics::kPionMassGev);
  const Number pt = model.bending == 0 ? Number(kTypicalPt)
                                       : clamp(abs(model.bending) / max(abs(helix.curvature), Number(kLeastCurvature)),
                                               kLowestPt, kHighestPt);
  const physics::HelixScattering<Number> effect(helix.tan_dip);
  const Number length = sqrt(effect.of_angle);
  const Number p = pt * length;
  const Number per_p2 = 1.0F / square(p);
  const Number scatter = model.scattering_per_cm * length * physics::scattering_factor(per_p2, square(kMass));
  const Number loss = kGasDensity * length * physics::bethe_loss(physics::kNeon, p * (1 / kMass));
  const Number per_energy = sqrt(square(p) + square(kMass)) * per_p2;  // dp / p for each GeV
  return {scatter * effect.of_angle, scatter * effect.of_tan_dip, sense * per_energy * loss,
          scatter * effect.of_relative_curvature + kStragglingGev * square(per_energy) * loss};
}

template <class Number>
struct Approach {
  Number lateral;  ///< how far the point lies to the left of the helix
  Number path;     ///< transverse, and negative if the point lay behind
};

/// Moves the helix to where it comes closest to a point in the transverse plane, within half a turn.
template <class Number>
HITWEAVE_FN Approach<Number> approach(const Model& model, const Material<Number>& gas, Number x, Number y,
                                      Helix<Number>& helix) {
  constexpr float kLeastFromCentre = 0.05F;     // radii: a point at the centre has no closest approach
  constexpr float kLeastOnePlusCos = 0.005F;    // at half a turn the tangent below is infinite
  constexpr float kSeriesHoldsBelow = 0.02F;    // of that tangent squared
  constexpr float kMostCurvatureChange = 0.5F;  // in one step; a particle that loses more stops
  const Number field = field_factor(model.field, 0.5F * (x + helix.x), 0.5F * (y + helix.y), helix.z);
  const Number k = helix.curvature * field;
  const Number ahead = fused(x - helix.x, helix.along_x, (y - helix.y) * helix.along_y);
  const Number left = fused(y - helix.y, helix.along_x, (helix.x - x) * helix.along_y);
  const Number from_centre = max(sqrt(square(k * ahead) + square(1.0F - k * left)), Number(kLeastFromCentre));
  const Number scale = 1.0F / from_centre;
  const Number lever = ahead * scale;  // sin(turn) / k
  const Number sin_turn = k * lever;
  const Number cos_turn = (1.0F - k * left) * scale;
  const Number lateral = (2.0F * left - k * fused(ahead, ahead, left * left)) / (1.0F + from_centre);

  const Number half_path = lever / max(1.0F + cos_turn, Number(kLeastOnePlusCos));  // tan(turn / 2) / k
  const Number tan2 = square(k * half_path);
  Number path = half_path * math::polynomial(tan2, 2.0F, -2.0F / 3, 2.0F / 5);  // the arc tangent's series
  const auto turns_far = tan2 > kSeriesHoldsBelow || cos_turn < 0.0F;
  if (any(turns_far))
    path = select(turns_far, math::arc_tangent(sin_turn, cos_turn) / select(turns_far, k, Number(1.0F)), path);

  const Number along_x = fused(cos_turn, helix.along_x, -sin_turn * helix.along_y);
  helix.along_y = fused(cos_turn, helix.along_y, sin_turn * helix.along_x);
  helix.along_x = along_x;
  helix.x = fused(lateral, helix.along_y, x);
  helix.y = fused(-lateral, helix.along_x, y);
  helix.z = fused(path, helix.tan_dip, helix.z);
  physics::transport(helix.bend, physics::CircleStep<Number>{lever, half_path, k}, field);
  physics::shear<kZ, kTanDip>(helix.dip, path);

  const Number crossed = abs(path);
  physics::scatter_along<kOffset, kAngle>(helix.bend, gas.angle_variance * crossed, path);
  physics::scatter_along<kZ, kTanDip>(helix.dip, gas.dip_variance * crossed, path);
  helix.bend(kCurvature, kCurvature) += gas.curvature_variance * crossed * square(helix.curvature);
  helix.curvature =
      helix.curvature * (1.0F + clamp(gas.curvature_gain * path, -kMostCurvatureChange, kMostCurvatureChange));
  return {lateral, path};
}

/// The same helix, run through the other way.
template <class Number>
HITWEAVE_FN Helix<Number> reversed(Helix<Number> helix) {
  helix.along_x = -helix.along_x;
  helix.along_y = -helix.along_y;
  helix.curvature = -helix.curvature;
  helix.tan_dip = -helix.tan_dip;
  physics::scale<kAngle>(helix.bend, -1.0F);
  physics::scale<kTanDip>(helix.dip, -1.0F);
  return helix;
}

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
