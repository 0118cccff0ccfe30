#pragma once

// Motion through the dipole. In a field By(z), the direction cosine sx changes by q/p times the field
// integral, whatever the path, so tracks are carried as direction cosines rather than slopes.

#include "detectors/ft/kernels/filter.hpp"
#include "detectors/ft/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Path length per unit z. The floor on sz keeps tracks that curl up finite.
template <class F>
HITWEAVE_FN F path_per_z(F sx, F sy) {
  return 1.0F / sqrt(max(less_product(less_product(1.0F, sy, sy), sx, sx), F(0.04F)));
}

/// Moves the track by one step and returns its path length per unit z on the way.
template <class F, class Number>
HITWEAVE_FN F advance(Vector5<F>& track, const StepOf<Number>& step) {
  const F sx = less_product(track.sx, step.kick_in, track.qop);
  const F stretch = path_per_z(sx, track.sy);
  const F path = step.dz * stretch;
  const F half_turn = (0.5F * step.focus) * track.qop * stretch * fused(path, 0.5F * track.sy, track.y);
  const F half_kick_x = half_turn * track.sy;
  const F half_kick_y = half_turn * sx;
  add_product(track.x, path, sx + half_kick_x);
  add_product(track.y, path, track.sy - half_kick_y);
  track.sx = clamp(fused(2.0F, half_kick_x, less_product(sx, step.kick_out, track.qop)), -1.0F, 1.0F);
  track.sy = clamp(less_product(track.sy, 2.0F, half_kick_y), -1.0F, 1.0F);
  return stretch;
}

template <class F>
HITWEAVE_FN void advance(Vector5<F>& track, const Step (&hops)[kHops]) {
  for (const Step& hop : hops) advance(track, hop);
}

template <class F>
HITWEAVE_FN Vector5<F> from_slopes(F x, F y, F tx, F ty, F qop) {
  const F sz = 1.0F / sqrt(1.0F + tx * tx + ty * ty);
  return {x, y, tx * sz, ty * sz, qop};
}

HITWEAVE_FN Vector5<float> state_of(const Guess& guess) {
  return from_slopes(guess.x, guess.y, guess.tx, guess.ty, guess.qop);
}

HITWEAVE_FN Guess guess_of(const Vector5<float>& track) {
  const float stretch = path_per_z(track.sx, track.sy);
  return {track.x, track.y, track.sx * stretch, track.sy * stretch, track.qop};
}

HITWEAVE_FN Vector5<Floats> in_all_lanes(const Vector5<float>& track) {
  return {track.x, track.y, track.sx, track.sy, track.qop};
}

/// A field integral, in GeV/c, that deflects a typical track by no more than its direction is known.
inline constexpr float kFaintKick = 0.001F;

/// The q/p that changes sx by `turn` over the field integral `kick`. It goes to 0 with the field.
template <class F>
HITWEAVE_FN F qop_of_turn(F turn, float kick) {
  return turn * (-kick / (kick * kick + kFaintKick * kFaintKick));
}

/// The size of q/p to use for multiple scattering.
template <class F>
HITWEAVE_FN F softness(const Model& model, F qop) {
  return abs(qop) + model.assumed_qop;
}

/// How much wider a drift circle is along x, at the wire's z, than across the track.
template <class F, class Number>
HITWEAVE_FN F secant(const Vector5<F>& track, F stretch, Number tilt) {
  return sqrt(1.0F + tilt * tilt + square((track.sx - tilt * track.sy) * stretch));
}

/// How much faster than its direction cosine a track's slope changes in a view.
template <class F>
HITWEAVE_FN F steepness(int view, const Vector5<F>& track) {
  const F stretch = path_per_z(track.sx, track.sy);
  return view == kAxial ? stretch * stretch * stretch : stretch;
}

/// Errors in a track that is extrapolated over `distance`, through a field that turns it by `turn`.
/// `slope_error` is that of the segment it starts from, and `steepness` is d(slope)/d(direction cosine).
template <class F>
struct Extrapolation {
  F position, slope;

  HITWEAVE_FN Extrapolation(const Model& model, float distance, F qop, F turn, F slope_error, F steepness) {
    constexpr float kSigmas = 4.0F;
    constexpr float kSegmentReach = 0.2F;
    constexpr float kWidestReach = 10.0F;
    slope = kSigmas * sqrt(square(slope_error) + square(model.scattering_angle * softness(model, qop))) +
            model.cuts.field_tolerance * abs(turn);
    position = min(kSegmentReach + distance * slope * steepness, F(kWidestReach));
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
