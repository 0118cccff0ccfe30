#pragma once

#include "detectors/ft/kernels/candidate.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Carries the candidates that have one segment and FT34 into the third station, where a few hits
/// suffice because the rest of the track says where they must be.
template <class Form>
struct Extend : Form {
  static constexpr const char* kName = "Extend";
  using Shared = typename Form::Memory;
  Workspace work;

  static constexpr float kLeastGain = 1.5F;   // in hits
  static constexpr float kGainPerCm = 0.35F;  // more, for each cm of the road's half width

  HITWEAVE_FN static void aim(const Tracker& work, Candidate& candidate, const float (&slope_errors)[2], int to) {
    const Model& model = *work.model;
    const Station& target = model.stations[to];
    const float z_middle = model.stations[kFt34].z;
    const ForwardTrack<float> segment = state_of(candidate.at[kFt56 - to]);
    ForwardTrack<float> middle = state_of(candidate.at[kFt34]);
    middle.qop = clamp(qop_of_turn(segment.sx - middle.sx, candidate.kick), -model.cuts.max_qop, model.cuts.max_qop);
    const ForwardTrack<float> track = travel<Way::from_ft34>(work, to, middle).track;
    candidate.at[kFt34].qop = track.qop;
    candidate.at[to] = guess_of(track);
    for (int view = 0; view < 2; ++view) {
      const Extrapolation<float> reach(model, abs(target.z - z_middle), track.qop, track.qop * target.kick,
                                       slope_errors[view], steepness(view, track));
      candidate.reach.position[view] = reach.position;
      candidate.reach.slope[view] = 2.0F * reach.slope * steepness(view, track);
    }
  }

  /// `slope_errors` are those of the candidate's segment.
  template <class Team, class Memory, class Hits>
  HITWEAVE_FN static void extend(const Team& team, Memory& memory, const Hits& hits, Candidate& candidate,
                                 const float (&slope_errors)[2], int to) {
    team.once([&] { aim(hits.work, candidate, slope_errors, to); });
    const float score_before = candidate.score;
    follow_both_views(team, memory, hits, candidate, to);
    // The wider the search, the more it takes to rule out chance.
    if (candidate.score - score_before > kLeastGain + kGainPerCm * candidate.reach.position[kAxial]) return;
    team.for_each(kStationLayers, [&](int layer) { candidate.links[to * kStationLayers + layer] = kNoLink; });
    team.once([&] { candidate.n_hits[to] = 0; });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Event event(work, index);
    for (int i = event.counts.followed; i < event.counts.candidates; ++i) {
      Candidate& candidate = event.candidates()[i];
      if (!is_viable(candidate)) continue;
      const int from = candidate.segment[kFt12] < 0 ? kFt56 : kFt12;
      extend(team, shared, event, candidate, event.segments(from)[candidate.segment[from]].slope_error, kFt56 - from);
    }
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
