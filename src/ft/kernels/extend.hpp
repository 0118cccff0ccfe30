#pragma once

#include "compute/kernel.hpp"
#include "ft/kernels/candidate.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Carries the candidates that have one segment and FT34 into the third station, where a few hits
/// suffice because the rest of the track says where they must be. Then lists all for the fit.
struct Extend {
  static constexpr const char* kName = "Extend";
  struct Shared {
    RoadMemory road;
    int first_fit;
  };
  Workspace work;

  static constexpr int kLeastFt34Hits = 4;

  HITWEAVE_FN static void aim(const Event& event, Candidate& candidate, int from, int to) {
    const Model& model = event.model;
    const Station& target = model.stations[to];
    const float z_middle = model.stations[kFt34].z;
    const Vector5<float> segment = state_of(candidate.at[from]);
    Vector5<float> track = state_of(candidate.at[kFt34]);
    track.qop = clamp(qop_of_turn(segment.sx - track.sx, model.stations[from].kick), -model.cuts.max_qop, model.cuts.max_qop);
    candidate.at[kFt34].qop = track.qop;
    advance(track, target.from_ft34);
    candidate.at[to] = guess_of(track);
    for (int view = 0; view < 2; ++view) {
      const float slope_error = event.segments(from)[candidate.segment[from]].slope_error[view];
      const Extrapolation<float> reach(model, abs(target.z - z_middle), track.qop, track.qop * target.kick, slope_error);
      candidate.reach.position[view] = reach.position;
      candidate.reach.slope[view] = 2.0F * reach.slope;
    }
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Event event(work, index);
    Candidate* candidates = event.candidates();
    const int matched = event.counts.followed;
    const int n = event.counts.candidates;
    const auto worth_fitting = [&](int i) { return i < matched || candidates[i].n_hits[kFt34] >= kLeastFt34Hits; };

    for (int i = matched; i < n; ++i) {
      if (!worth_fitting(i)) continue;
      Candidate& candidate = candidates[i];
      const int to = candidate.segment[kFt12] < 0 ? kFt12 : kFt56;
      team.once([&] { aim(event, candidate, kFt56 - to, to); });
      for (int view = 0; view < 2; ++view) follow(team, shared.road, event, candidate, to, view);
    }

    // Events take their places in the list as they come. A fit does not depend on its neighbours.
    const int fits = static_cast<int>(team.sum(n, worth_fitting));
    team.once([&] {
      event.counts.fits = fits;
      event.counts.first_fit = shared.first_fit = team.atomic_add(*work.n_fits, fits);
    });
    team.compact(n, worth_fitting,
                 [&](int i, int place) { work.candidate_of_fit[shared.first_fit + place] = event.first_candidate() + i; });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
