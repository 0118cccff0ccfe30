#pragma once

// The Kalman filter's algebra, for tracklets and for the fits. Updates are scalar, which is stable in single precision.

#include "detectors/tpc/helix.hpp"
#include "detectors/tpc/model.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/kalman.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr float kMaxCurvature = 0.2F;
inline constexpr float kMaxTanDip = 20;

/// Derivatives of the new offset and angle by the old offset, angle and curvature.
template <class Number>
struct BendStep {
  Number d_d, d_a, d_k, a_d, a_a, a_k;
};

template <class Number>
HITWEAVE_FN void transport(BendErrors<Number>& errors, const BendStep<Number>& step) {
  const BendErrors<Number> c = errors;
  const auto offset = [&](Number d, Number a, Number k) {
    return fused(step.d_d, d, fused(step.d_a, a, step.d_k * k));
  };
  const auto angle = [&](Number d, Number a, Number k) { return fused(step.a_d, d, fused(step.a_a, a, step.a_k * k)); };
  const Number with_d = offset(c.dd, c.da, c.dk);
  const Number with_a = offset(c.da, c.aa, c.ak);
  errors.dk = offset(c.dk, c.ak, c.kk);
  errors.ak = angle(c.dk, c.ak, c.kk);
  errors.dd = offset(with_d, with_a, errors.dk);
  errors.da = angle(with_d, with_a, errors.dk);
  errors.aa = angle(angle(c.dd, c.da, c.dk), angle(c.da, c.aa, c.ak), errors.ak);
}

template <class Number>
HITWEAVE_FN void transport(DipErrors<Number>& errors, Number path) {
  const Number moved = fused(path, errors.tt, errors.zt);
  add_product(errors.zz, path, errors.zt + moved);
  errors.zt = moved;
}

template <class Number>
struct Correction {
  Number offset, angle, curvature;
};

/// Takes in a measurement with this variance. `weight` is 1 / (variance + errors.dd), or 0 to leave all as it is.
template <class Number>
HITWEAVE_FN Correction<Number> update(BendErrors<Number>& errors, Number residual, Number variance, Number weight) {
  const BendErrors<Number> c = errors;
  const Number kept = select(weight > 0.0F, variance * weight, Number(1.0F));
  const Number gain_a = c.da * weight;
  const Number gain_k = c.dk * weight;
  errors = {c.dd * kept, c.da * kept, c.aa - gain_a * c.da, c.dk * kept, c.ak - gain_a * c.dk, c.kk - gain_k * c.dk};
  return {c.dd * weight * residual, gain_a * residual, gain_k * residual};
}

/// The same for z, which corrects the state too.
template <class State, class Number>
HITWEAVE_FN void update_dip(State& state, Number residual, Number variance, Number weight) {
  const DipErrors<Number> c = state.dip;
  const Number kept = select(weight > 0.0F, variance * weight, Number(1.0F));
  const Number gain_t = c.zt * weight;
  state.z += c.zz * weight * residual;
  state.tan_dip = clamp(state.tan_dip + gain_t * residual, -kMaxTanDip, kMaxTanDip);
  state.dip = {c.zz * kept, c.zt * kept, c.tt - gain_t * c.zt};
}

/// A cluster's variance at this z over that at the pads.
template <class Number>
HITWEAVE_FN Number diffusion_factor(Number z) {
  return fused(max(kDriftLength - abs(z), Number(0.0F)), Number(1 / kDoublingDrift), Number(1.0F));
}

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
