#pragma once

#include <cstdint>

#include "detectors/ft/kernels/event.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Chooses among all of an event's candidates: the best fit first, and each further one only if it
/// has enough hits that no chosen track has.
struct SelectTracks {
  static constexpr const char* kName = "SelectTracks";
  static constexpr int kThreads = 16;
  struct Shared {};
  Workspace work;

  /// A hit is worth one point, less its share of chi2: nothing at four standard deviations.
  static constexpr float kHitsPerChi2 = 1.0F / 16;

  /// A very loose track has a kink, and loses to its own part on one side of that.
  static constexpr float kHitsPerLooseness = 0.6F;

  /// 0 rules the candidate out.
  HITWEAVE_FN static float quality_of(const Model& model, const FitSlot& fit) {
    const int n_hits = fit.hits.count;
    const float chi2 = fit(fit.block.chi2) + fit.hits.disagreement;
    const bool fits = chi2 < model.cuts.max_chi2_per_ndf * to_float(degrees_of_freedom(model, n_hits));
    const float quality = to_float(n_hits) - kHitsPerChi2 * chi2 - kHitsPerLooseness * fit(fit.block.looseness);
    return fits && n_hits >= model.cuts.min_track_hits ? max(quality, 1.0F) : 0.0F;
  }

  /// Whether a candidate has enough hits that are not `taken`. Tracks above one another may have all
  /// their axial hits in common, but then no stereo hits.
  template <class Team>
  HITWEAVE_FN static bool stands_alone(const Team& team, const Event& event, const TrackHits& track,
                                       const std::uint32_t* taken) {
    return is_enough_own(event.model.cuts, track.count, team.sum(track.count, [&](int i) {
      return count_of_hit(event.hits.slot[track.hit[i]], taken[track.hit[i]] != 0);
    }));
  }

  /// A byte each: free axial, free stereo, taken axial and taken stereo hits.
  HITWEAVE_FN static std::uint32_t count_of_hit(int slot, bool is_taken) {
    return 1U << ((is_taken ? 16 : 0) + (slot & kViewLayers));
  }

  HITWEAVE_FN static bool is_enough_own(const Cuts& cuts, int n_hits, std::uint32_t counts) {
    const int free_stereo = static_cast<int>(counts >> 8 & 0xFF);
    const int free = static_cast<int>(counts & 0xFF) + free_stereo;
    const bool mostly_own =
        free >= cuts.min_track_hits && to_float(n_hits - free) <= cuts.max_shared * to_float(n_hits);
    const bool own_in_y = counts >> 24 == 0 && free_stereo >= cuts.min_track_hits && kTrackHitsPerHit * free >= n_hits;
    return mostly_own || own_in_y;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    const int first = event.counts.first_fit;
    const int fits = event.counts.fits;
    TrackHits* candidates = work.fit_hits + first;
    int* ranked = work.ranked_fits + first;
    std::uint32_t* taken = work.per_hit + event.offset;

    team.for_each(fits > 1 ? event.first_hit[kLayers] : 0, [&](int hit) { taken[hit] = 0; });
    team.for_each(fits, [&](int i) { candidates[i].quality = quality_of(event.model, FitSlot(work, first + i)); });
    const auto good = team.sum(fits, [&](int i) {
      const float quality = candidates[i].quality;
      const int rank = rank_among(
          fits, [&](int j) { return j < i ? candidates[j].quality >= quality : candidates[j].quality > quality; });
      ranked[rank] = i;
      return quality > 0.0F;
    });

    int n_tracks = 0;
    int n_track_hits = 0;
    for (int rank = 0; rank < static_cast<int>(good); ++rank) {
      const TrackHits& track = candidates[ranked[rank]];
      if (rank > 0 && !stands_alone(team, event, track, taken)) continue;
      team.for_each(track.count, [&](int i) { taken[track.hit[i]] = 1; });
      team.once([&] { work.fit_of_track[first + n_tracks] = first + ranked[rank]; });
      ++n_tracks;
      n_track_hits += track.count;
    }
    team.once([&] {
      work.track_rows.sizes[index] = n_tracks;
      work.track_hit_rows.sizes[index] = n_track_hits;
    });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
