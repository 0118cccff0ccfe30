#pragma once

// The searches' way through the dipole: the whole field, but in few steps and without errors.

#include "detectors/ft/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/forward_track.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

using physics::ForwardTrack;
using physics::path_per_z;

/// A track at the end of a route, and how it would differ there with another q/p.
struct Arrival {
  ForwardTrack<Floats> track;
  Floats x_per_qop = 0.0F, y_per_qop = 0.0F, sx_per_qop = 0.0F, sy_per_qop = 0.0F;

  HITWEAVE_FN void set_qop(Floats qop) {
    const Floats change = qop - track.qop;
    track = {fused(x_per_qop, change, track.x), fused(y_per_qop, change, track.y), fused(sx_per_qop, change, track.sx),
             fused(sy_per_qop, change, track.sy), qop};
  }
};

enum class Way : bool { to_ft34, from_ft34 };

template <Way kWay>
HITWEAVE_FN Arrival travel(const Workspace& work, int station, const ForwardTrack<Floats>& start) {
  constexpr float kSign = kWay == Way::to_ft34 ? 1.0F : -1.0F;
  const Route& route = work.model->stations[station].to_ft34;
  Arrival arrival{start};
  ForwardTrack<Floats>& track = arrival.track;
  Floats stretch = path_per_z(track.sx, track.sy);
  for (int hop = 0;; ++hop) {
    const physics::KickPlane& plane = route.planes[kWay == Way::to_ft34 ? hop : route.hops - hop];
    physics::ForwardJacobian<Floats> step;
    physics::deflect(track, physics::kick_on(track, stretch, plane, work.kicks).times(kSign), stretch, step);
    arrival.sx_per_qop += step.sx_per_qop;
    arrival.sy_per_qop += step.sy_per_qop;
    if (hop == route.hops) return arrival;
    stretch = path_per_z(track.sx, track.sy);
    physics::drift(track, kSign * route.dz, stretch, step);
    add_product(arrival.x_per_qop, step.x_per_sx, arrival.sx_per_qop);
    add_product(arrival.y_per_qop, step.y_per_sy, arrival.sy_per_qop);
  }
}

/// Moves a track from its station's centre to layers of a view, and returns its path length per unit z on the way.
HITWEAVE_FN Floats go_to_layers(const Workspace& work, const View& view, Ints layers, Floats dz, Floats stretch,
                                ForwardTrack<Floats>& track) {
  const Floats to_centroid = (1.0F / 3) * dz * stretch;
  const physics::Kick<Floats> kick = physics::kick_at(view.field, work.kicks, fused(to_centroid, track.sx, track.x),
                                                      fused(to_centroid, track.sy, track.y), layers);
  physics::ForwardJacobian<Floats> step;
  physics::deflect(track, kick, stretch, step);
  stretch = path_per_z(track.sx, track.sy);
  physics::drift(track, dz, stretch, step);
  // The other half of the turn, as if the field were even.
  track.sx = clamp(fused(step.sx_per_qop, track.qop, track.sx), -1.0F, 1.0F);
  add_product(track.sy, step.sy_per_qop, track.qop);
  return stretch;
}

template <class F>
HITWEAVE_FN ForwardTrack<F> from_slopes(F x, F y, F tx, F ty, F qop) {
  const F sz = 1.0F / sqrt(1.0F + tx * tx + ty * ty);
  return {x, y, tx * sz, ty * sz, qop};
}

HITWEAVE_FN ForwardTrack<float> state_of(const Guess& guess) {
  return from_slopes(guess.x, guess.y, guess.tx, guess.ty, guess.qop);
}

HITWEAVE_FN Guess guess_of(const ForwardTrack<float>& track) {
  const float stretch = path_per_z(track.sx, track.sy);
  return {track.x, track.y, track.sx * stretch, track.sy * stretch, track.qop};
}

HITWEAVE_FN ForwardTrack<Floats> in_all_lanes(const ForwardTrack<float>& track) {
  return {track.x, track.y, track.sx, track.sy, track.qop};
}

HITWEAVE_FN ForwardTrack<float> in_first_lane(const ForwardTrack<Floats>& track) {
  return {lane_of(track.x, 0), lane_of(track.y, 0), lane_of(track.sx, 0), lane_of(track.sy, 0), lane_of(track.qop, 0)};
}

/// A field integral, in GeV/c, that deflects a typical track by no more than its direction is known.
inline constexpr float kFaintKick = 0.001F;

/// The q/p that changes sx by `turn` over the field integral `kick`. It goes to 0 with the field.
template <class F, class Kick>
HITWEAVE_FN F qop_of_turn(F turn, Kick kick) {
  return turn * (-kick / (kick * kick + kFaintKick * kFaintKick));
}

/// The size of q/p to use for multiple scattering.
template <class F>
HITWEAVE_FN F softness(const Model& model, F qop) {
  return abs(qop) + model.assumed_qop;
}

/// How much wider a drift circle is along x, at the wire's z, than across the track.
template <class F, class Number>
HITWEAVE_FN F secant(const ForwardTrack<F>& track, F stretch, Number tilt) {
  return sqrt(1.0F + tilt * tilt + square((track.sx - tilt * track.sy) * stretch));
}

/// How much faster than its direction cosine a track's slope changes in a view.
template <class F>
HITWEAVE_FN F steepness(int view, const ForwardTrack<F>& track) {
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
