#pragma once

// A helix's way through the field and the gas.

#include "detectors/tpc/kernels/filter.hpp"
#include "math/arc_tangent.hpp"
#include "math/exponentials.hpp"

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
  constexpr float kTypicalPt = 0.35F;
  constexpr float kLowestPt = 0.04F;  // anything softer is an electron, and far less affected than a pion
  const Number pt = model.bending == 0
                        ? Number(kTypicalPt)
                        : clamp(abs(model.bending) / max(abs(helix.curvature), Number(1e-9F)), kLowestPt, 100.0F);
  const Number secant2 = 1.0F + square(helix.tan_dip);
  const Number length = sqrt(secant2);
  const Number p2 = square(pt) * secant2;
  const Number energy2 = p2 + square(kPionMass);
  const Number beta2 = p2 / energy2;
  const Number scatter = square(0.0141F) / kRadiationLength * length / (beta2 * p2);

  const Number beta_gamma = sqrt(p2) * (1 / kPionMass);
  const Number bethe = math::logarithm(5940.0F * beta_gamma * min(beta_gamma, Number(3.5F)));
  const Number loss = 0.153e-3F * kGasDensity * length * (bethe / beta2 - 1.0F);
  const Number per_energy = sqrt(energy2) / p2;
  return {scatter * secant2, scatter * square(secant2), sense * per_energy * loss,
          scatter * square(helix.tan_dip) + kStragglingGev * square(per_energy) * loss};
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
  const Number field = field_factor(model.field, 0.5F * (x + helix.x), 0.5F * (y + helix.y), helix.z);
  const Number k = helix.curvature * field;
  const Number ahead = fused(x - helix.x, helix.along_x, (y - helix.y) * helix.along_y);
  const Number left = fused(y - helix.y, helix.along_x, (helix.x - x) * helix.along_y);
  const Number from_centre = max(sqrt(square(k * ahead) + square(1.0F - k * left)), Number(0.05F));  // in radii
  const Number scale = 1.0F / from_centre;
  const Number lever = ahead * scale;  // sin(turn) / k
  const Number sin_turn = k * lever;
  const Number cos_turn = (1.0F - k * left) * scale;
  const Number lateral = (2.0F * left - k * fused(ahead, ahead, left * left)) / (1.0F + from_centre);

  const Number half_path = lever / max(1.0F + cos_turn, Number(0.005F));  // tan(turn / 2) / k
  const Number tan2 = square(k * half_path);
  Number path = half_path * math::polynomial(tan2, 2.0F, -2.0F / 3, 0.4F);
  const auto turns_far = tan2 > 0.02F || cos_turn < 0.0F;
  if (any(turns_far))
    path = select(turns_far, math::arc_tangent(sin_turn, cos_turn) / select(turns_far, k, Number(1.0F)), path);

  const Number along_x = fused(cos_turn, helix.along_x, -sin_turn * helix.along_y);
  helix.along_y = fused(cos_turn, helix.along_y, sin_turn * helix.along_x);
  helix.along_x = along_x;
  helix.x = fused(lateral, helix.along_y, x);
  helix.y = fused(-lateral, helix.along_x, y);
  helix.z = fused(path, helix.tan_dip, helix.z);
  transport<Number>(helix.bend, {cos_turn, lever, lever * half_path * field, -k * sin_turn, cos_turn, lever * field});
  transport(helix.dip, path);

  const Number crossed = abs(path);
  const auto scatter = [&](Number per_cm, Number& offsets, Number& both, Number& angles) {
    const Number variance = per_cm * crossed;
    angles += variance;
    both += variance * 0.5F * path;
    offsets += variance * (1.0F / 3) * square(path);
  };
  scatter(gas.angle_variance, helix.bend.dd, helix.bend.da, helix.bend.aa);
  scatter(gas.dip_variance, helix.dip.zz, helix.dip.zt, helix.dip.tt);
  helix.bend.kk += gas.curvature_variance * crossed * square(helix.curvature);
  helix.curvature = helix.curvature * clamp(1.0F + gas.curvature_gain * path, 0.5F, 1.5F);
  return {lateral, path};
}

/// The same helix, run through the other way.
template <class Number>
HITWEAVE_FN Helix<Number> reversed(Helix<Number> helix) {
  helix.along_x = -helix.along_x;
  helix.along_y = -helix.along_y;
  helix.curvature = -helix.curvature;
  helix.tan_dip = -helix.tan_dip;
  helix.bend.da = -helix.bend.da;
  helix.bend.ak = -helix.bend.ak;
  helix.dip.zt = -helix.dip.zt;
  return helix;
}

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
