#pragma once

// What tracklets and the fits share.

#include "detectors/tpc/helix.hpp"
#include "detectors/tpc/model.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/helix_step.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

// Bounds that keep a wild fit finite.
inline constexpr float kMaxCurvature = 0.2F;  // per cm
inline constexpr float kMaxTanDip = 20;

template <class Number>
struct Correction {
  Number offset, angle, curvature;
};

/// Takes in a measured offset with this variance. `weight` is 1 over the residual's variance, or 0 to leave all as it
/// is.
template <class Number>
HITWEAVE_FN Correction<Number> update(BendErrors<Number>& errors, Number residual, Number variance, Number weight) {
  const physics::Vector<3, Number> gain = physics::update_first(errors, variance, weight);
  return {gain[kOffset] * residual, gain[kAngle] * residual, gain[kCurvature] * residual};
}

/// The same for z, which corrects the state too.
template <class State, class Number>
HITWEAVE_FN void update_dip(State& state, Number residual, Number variance, Number weight) {
  const physics::Vector<2, Number> gain = physics::update_first(state.dip, variance, weight);
  add_product(state.z, gain[kZ], residual);
  state.tan_dip = clamp(fused(gain[kTanDip], residual, state.tan_dip), -kMaxTanDip, kMaxTanDip);
}

/// A cluster's variance at this z over that at the pads.
template <class Number>
HITWEAVE_FN Number diffusion_factor(Number z) {
  return fused(max(kDriftLength - abs(z), Number(0.0F)), Number(1 / kDoublingDrift), Number(1.0F));
}

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
