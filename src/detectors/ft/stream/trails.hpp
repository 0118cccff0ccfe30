#pragma once

#include <cstdint>

#include "detectors/ft/kernels/extend.hpp"
#include "detectors/ft/kernels/prepare_fits.hpp"
#include "detectors/ft/stream/flight.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Carries the trails that have reached FT34 into their third station, and claims all their hits.
struct Onward {
  static constexpr const char* kName = "Extend";
  static constexpr int kThreads = kViewLayers;
  using Shared = Window::Memory;
  Workspace work;
  int pass;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    Trail& trail = work.trails[item];
    Candidate& candidate = trail.candidate;
    if (candidate.n_hits[kFt34] < kLeastFt34Hits) return;
    const int to = kFt56 - trail.station;
    Window window(work, trail.pivot);
    window.begin_at(arrival_at(*work.model, trail, to, 0.0F));
    Extend<ForAny>::extend(team, shared, window, candidate, trail.slope_errors, to);
    const std::uint64_t claim = claim_of(work, pass, kOfTrails, candidate.score, trail.pivot, trail.choice);
    team.for_each(kLayers, [&](int slot) {
      if (candidate.links[slot] != kNoLink) atomic_max(work.claim[window.rows[hit_of(candidate.links[slot])]], claim);
      if (slot == 0) trail.claim = claim;
    });
  }
};

/// Lists the trails for the fit that have enough hits to themselves.
struct Enlist {
  static constexpr const char* kName = "PrepareFits";
  static constexpr int kThreads = 16;
  struct Shared {
    int index;
  };
  Workspace work;
  int pass;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    constexpr int kHitsToBePicked = 4;  // that the roads have missed
    constexpr float kWithT0 = 1.4F;     // the error of t0 adds to the variance of each radius
    const Model& model = *work.model;
    const Trail& trail = work.trails[item];
    const Candidate& candidate = trail.candidate;
    if (candidate.n_hits[kFt34] < kLeastFt34Hits) return;
    const Window window(work, trail.pivot);
    const auto won = team.sum(kLayers, [&](int slot) {
      const int entry = hit_of(candidate.links[slot]);
      return entry >= 0 && work.claim[window.rows[entry]] == trail.claim && window.entries.weight[entry] > kClaimed;
    });
    if (static_cast<int>(won) < max(kHitsPerCandidate, model.cuts.min_track_hits - kHitsToBePicked)) return;

    team.once([&] {
      shared.index = atomic_add(work.counts->pass[pass].fits, 1);
      work.trail_of_fit[shared.index] = item;
      PrepareFits::seed_fit(work, candidate, FitSlot(work, shared.index));
    });
    const FitSlot fit(work, shared.index);
    team.for_each(kLayers, [&](int slot) {
      const int link = candidate.links[slot];
      const int entry = hit_of(max(link, 0));
      const float time =
          link == kNoLink ? 0.0F : window.time_of(entry) - arrival_at(model, trail, slot / kStationLayers, 0.0F);
      fit.measure(slot, link == kNoLink ? 0.0F : window.entries.u[entry],
                  max(drift_at(model, time).radius, 0.0F) * to_float((link & 1) * 2 - 1),
                  link == kNoLink ? 0.0F : kWithT0 * square(model.hit_sigma));
    });
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
