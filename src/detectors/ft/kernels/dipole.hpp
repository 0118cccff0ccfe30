#pragma once

// How the searches carry a track through the dipole: with the whole field, but in few steps and without its errors.

#include "detectors/ft/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/forward_track.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

using physics::ForwardTrack;
using physics::from_slopes;
using physics::path_per_z;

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

/// A track at the end of a route, and how it would differ there with another q/p.
template <class F>
struct Arrival {
  ForwardTrack<F> track;
  F x_per_qop = 0.0F, y_per_qop = 0.0F, sx_per_qop = 0.0F, sy_per_qop = 0.0F;

  HITWEAVE_FN void set_qop(F qop) {
    const F change = qop - track.qop;
    track = {fused(x_per_qop, change, track.x), fused(y_per_qop, change, track.y), fused(sx_per_qop, change, track.sx),
             fused(sy_per_qop, change, track.sy), qop};
  }
};

enum class Way : bool { to_ft34, from_ft34 };

template <Way kWay, class F>
HITWEAVE_FN Arrival<F> travel(const Tracker& work, int station, const ForwardTrack<F>& start) {
  constexpr float kSign = kWay == Way::to_ft34 ? 1.0F : -1.0F;
  const Route& route = work.model->stations[station].to_ft34;
  const auto plane = [&](int hop) -> const physics::KickPlane& {
    return route.planes[kWay == Way::to_ft34 ? hop : route.hops - hop];
  };
  Arrival<F> arrival{start};
  ForwardTrack<F>& track = arrival.track;
  F stretch = path_per_z(track.sx, track.sy);
  physics::KickNear<F> cell = physics::kick_ahead(track, stretch, 0.0F, plane(0), work.kicks);
  for (int hop = 0;; ++hop) {
    const physics::Kick<F> kick = cell.on(track, stretch, plane(hop)).times(kSign);
    if (hop < route.hops) cell = physics::kick_ahead(track, stretch, kSign * route.dz, plane(hop + 1), work.kicks);
    physics::ForwardJacobian<F> step;
    physics::deflect(track, kick, stretch, step);
    arrival.sx_per_qop += step.sx_per_qop;
    arrival.sy_per_qop += step.sy_per_qop;
    if (hop == route.hops) return arrival;
    stretch = path_per_z(track.sx, track.sy);
    physics::drift(track, kSign * route.dz, stretch, step);
    add_product(arrival.x_per_qop, step.x_per_sx, arrival.sx_per_qop);
    add_product(arrival.y_per_qop, step.y_per_sy, arrival.sy_per_qop);
  }
}

/// A track's way from the centre of a station to its layers. The field is that on the axis, plus what differs where the
/// track is.
class WithinStation {
 public:
  HITWEAVE_FN WithinStation(const Tracker& work, int station, const Guess& guess) : centre_(state_of(guess)) {
    if (guess.qop == 0.0F) return;
    const Station& own = work.model->stations[station];
    const physics::KickNear<float> cell(own.field, work.kicks, guess.x, guess.y);
    const physics::Kick<float> kick = cell.on(centre_, 0.0F, own.field);
    const float scale = 0.5F * guess.qop * own.per_length;
    turn_x_ = scale * (guess.ty * kick.z - kick.y + own.field_on_axis);
    turn_y_ = scale * (kick.x - guess.tx * kick.z);
    turn_x_growth_ = -scale * cell.by_x * guess.tx * (1.0F / 3);
  }

  /// The track at a layer. `stretch` gets its path length per unit z on the way.
  template <class F>
  [[nodiscard]] HITWEAVE_FN ForwardTrack<F> at(F dz, F kick_on_axis, F& stretch) const {
    const F sx = fused(dz, fused(dz, turn_x_growth_, turn_x_), less_product(F(centre_.sx), kick_on_axis, centre_.qop));
    const F sy = fused(dz, turn_y_, centre_.sy);
    stretch = path_per_z(sx, sy);
    const F path = dz * stretch;
    // The direction at the layer has turned twice as far, if the field is even.
    return {fused(path, sx, centre_.x), fused(path, sy, centre_.y), clamp(fused(2.0F, sx, -centre_.sx), -1.0F, 1.0F),
            fused(2.0F, sy, -centre_.sy), centre_.qop};
  }

 private:
  ForwardTrack<float> centre_;
  float turn_x_ = 0.0F, turn_y_ = 0.0F, turn_x_growth_ = 0.0F;  // of the mean direction, for each cm
};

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
    constexpr float kSigmas = 4.0F;        // which covers the tails of scattering
    constexpr float kSegmentReach = 0.2F;  // cm: the error of the segment's own place
    constexpr float kWidestReach = 10.0F;  // cm; a wider road holds too many chance hits
    slope = kSigmas * sqrt(square(slope_error) + square(model.scattering_angle * softness(model, qop))) +
            model.cuts.field_tolerance * abs(turn);
    position = min(kSegmentReach + distance * slope * steepness, F(kWidestReach));
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
