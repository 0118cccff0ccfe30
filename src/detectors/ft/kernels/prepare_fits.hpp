#pragma once

#include "detectors/ft/kernels/candidate.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Lists the viable candidates of all events for the fit, each with its hits and a starting state.
struct PrepareFits {
  static constexpr const char* kName = "PrepareFits";
  static constexpr int kThreads = 16;
  struct Shared {};
  Workspace work;

  HITWEAVE_FN static ForwardTrack<float> at_last_stop(const Tracker& work, const Candidate& candidate, int station) {
    const Station& own = work.model->stations[station];
    Guess guess = candidate.at[station];
    guess.qop = candidate.at[kFt34].qop;
    float stretch;
    return WithinStation(work, station, guess)
        .at(own.z_last_stop - own.z, work.model->views[2 * station + kAxial].kick[kViewLayers - 1], stretch);
  }

  HITWEAVE_FN static void seed_fit(const Tracker& work, const Candidate& candidate, const FitSlot& fit) {
    FitBlock& block = fit.block;
    const int station = candidate.n_hits[kFt56] > 0 ? kFt56 : kFt34;
    const ForwardTrack<float> seed = at_last_stop(work, candidate, station);
    const float values[kParameters] = {seed.x, seed.y, seed.sx, seed.sy, seed.qop};
    for (int i = 0; i < kParameters; ++i) fit(block.seed[i]) = values[i];
    block.seed_station[fit.lane] = station;
    fit(block.looseness) = 0.0F;
    fit(block.n_linked) = to_float(candidate.n_hits[kFt12] + candidate.n_hits[kFt34] + candidate.n_hits[kFt56]);
  }

  template <class Team>
  HITWEAVE_FN static void prepare(const Team& team, const Event& event, const Candidate& candidate,
                                  const FitSlot& fit) {
    const float variance = square(event.model.hit_sigma);
    team.for_each(kLayers, [&](int slot) {
      const int link = candidate.links[slot];
      const int hit = hit_of(max(link, 0));
      fit.measure(slot, event.hits.u[hit], event.hits.radius[hit] * to_float((link & 1) * 2 - 1),
                  variance * to_float(link == kNoLink ? 0 : 1));
    });
    team.once([&] { seed_fit(event.work, candidate, fit); });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    const Candidate* candidates = event.candidates();
    const int n = (work.events.status[index] & status::kTooComplex) != 0 ? 0 : event.counts.candidates;
    // Events take their places in the list as they come. A fit does not depend on its neighbours.
    const int fits = static_cast<int>(team.sum(n, [&](int i) { return is_viable(candidates[i]); }));
    team.once([&] {
      event.counts.fits = fits;
      event.counts.first_fit = atomic_add(*work.n_fits, fits);
    });
    for (int i = 0, next = event.counts.first_fit; i < n; ++i) {
      if (is_viable(candidates[i])) prepare(team, event, candidates[i], FitSlot(work, next++));
    }
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
