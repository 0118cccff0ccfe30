#pragma once

// From a segment on one side of the dipole to FT34, with the q/p that a hit there implies.

#include "detectors/ft/kernels/dipole.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// The x of a track near the centre of FT34, to second order in the field.
struct Arc {
  Floats x, tx, steepness, bend;
  HITWEAVE_FN explicit Arc(const ForwardTrack<Floats>& centre) {
    const Floats stretch = path_per_z(centre.sx, centre.sy);
    x = centre.x;
    tx = centre.sx * stretch;
    steepness = stretch * (1.0F + tx * tx);
    bend = centre.qop * steepness;
  }
  template <class Number>
  [[nodiscard]] HITWEAVE_FN Floats at(Number dz, Number kick) const {
    return fused(dz, less_product(tx, bend, kick), x);
  }
};

class BendsToFt34 {
 public:
  HITWEAVE_FN BendsToFt34(const Tracker& work, int station, const Guess& segment)
      : work_(work),
        station_(station),
        start_(from_slopes(segment.x, segment.y, segment.tx, segment.ty, 0.0F)),
        straight_(travel<Way::to_ft34>(work, station, start_)) {}

  [[nodiscard]] HITWEAVE_FN const Arrival<float>& straight() const { return straight_; }

  /// The track that passes `u` in the layer at `dz`, which has this `kick`.
  [[nodiscard]] HITWEAVE_FN Arrival<Floats> through(Floats u, Floats dz, Floats kick) const {
    constexpr int kNewtonSteps = 3;     // leave a miss well below a straw's radius
    constexpr float kOvershoot = 1.0F;  // per radian of the step
    const Model& model = *work_.model;
    // Newton's method. Its first step, from the straight line, is the same for all hits.
    Arrival<Floats> arrival{in_all_lanes(straight_.track), straight_.x_per_qop, straight_.y_per_qop,
                            straight_.sx_per_qop, straight_.sy_per_qop};
    for (int round = 0; round < kNewtonSteps; ++round) {
      if (round > 0) {
        ForwardTrack<Floats> again = in_all_lanes(start_);
        again.qop = arrival.track.qop;
        arrival = travel<Way::to_ft34>(work_, station_, again);
      }
      const Arc arc(arrival.track);
      const Floats lever = fused(dz * arc.steepness, arrival.sx_per_qop - kick, arrival.x_per_qop);
      const Floats change =
          (u - arc.at(dz, kick)) * lever / (square(lever) + square(kFaintKick * model.stations[station_].z));
      // A slope grows faster than the turn, so a long step overshoots.
      const Floats damped = change / sqrt(1.0F + square(kOvershoot * change * arrival.sx_per_qop));
      arrival.set_qop(clamp(arrival.track.qop + damped, -model.cuts.max_qop, model.cuts.max_qop));
    }
    return arrival;
  }

 private:
  const Tracker& work_;
  int station_;
  ForwardTrack<float> start_;
  Arrival<float> straight_;
};

HITWEAVE_FN Bid<6> bid_for(const Arrival<Floats>& arrival, Floats votes) {
  const ForwardTrack<Floats>& track = arrival.track;
  return {votes, {track.x, track.y, track.sx, track.sy, track.qop, arrival.sx_per_qop}};
}

/// Sets where a candidate is expected in FT34, from the best of these trials. `seed_reach` is the uncertainty of the
/// hit that the trial went through.
HITWEAVE_FN void aim_at_ft34(const Model& model, int from, const float (&slope_errors)[2], const Best<6>& best,
                             float seed_reach, Candidate& candidate) {
  const Station& origin = model.stations[from];
  const float qop = best.value[4];
  const ForwardTrack<float> track{best.value[0], best.value[1], best.value[2], best.value[3], qop};
  candidate.at[kFt34] = guess_of(track);
  candidate.kick = best.value[5];
  for (int view = 0; view < 2; ++view) {
    const Extrapolation<float> reach(model, abs(model.stations[kFt34].z - origin.z), qop, qop * origin.kick,
                                     slope_errors[view], steepness(view, track));
    candidate.reach.position[view] = view == kAxial ? seed_reach : reach.position;
    candidate.reach.slope[view] =
        reach.slope + (view == kAxial ? seed_reach : 0.0F) / model.views[2 * kFt34].dz[kViewLayers - 1];
  }
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
