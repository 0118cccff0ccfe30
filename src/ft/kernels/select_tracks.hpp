#pragma once

#include <cstdint>

#include "compute/kernel.hpp"
#include "ft/kernels/event.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// One fitted candidate in its block.
struct Fitted {
  FitBlock& block;
  int lane;

  HITWEAVE_FN Fitted(const Workspace& work, int fit) : block(work.fits[fit / kWidestLanes]), lane(fit % kWidestLanes) {}

  /// Most tracks have one hit a layer, and need not look at the second row.
  [[nodiscard]] HITWEAVE_FN int hit(int place) const { return block.hit[place / kLayers][place % kLayers][lane]; }
};

/// Chooses among all of an event's candidates: the best fit first, and each further one only if it
/// has enough hits that no chosen track has.
struct SelectTracks {
  static constexpr const char* kName = "SelectTracks";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    const Cuts& cuts = event.model.cuts;
    const int first = event.counts.first_fit;
    const int fits = (work.events.status[index] & status::kTooComplex) != 0 ? 0 : event.counts.fits;
    std::uint32_t* taken = work.per_hit + event.offset;
    team.for_each(event.first_hit[kLayers], [&](int hit) { taken[hit] = 0; });

    int n_tracks = 0;
    int n_track_hits = 0;
    for (int round = 0; round < fits; ++round) {
      const Best<1> best = team.template best_of<1>(fits, [&](Ints candidate) {
        const Ints fit = candidate + first;
        constexpr int kBlockWords = sizeof(FitBlock) / sizeof(float);
        static_assert(kWidestLanes == 1 << 4);
        return Bid<1>{gather(work.fits->quality, (fit >> 4) * kBlockWords + (fit & 15)), {0.0F}};
      });
      if (best.item < 0) break;
      const Fitted fitted(work, first + best.item);
      const int n_hits = fitted.block.n_hits[fitted.lane];
      const int shared_hits = n_tracks == 0 ? 0 : static_cast<int>(team.sum(kTrackSlots, [&](int place) {
        return fitted.hit(place) >= 0 ? taken[fitted.hit(place)] : 0U;
      }));
      const bool chosen = n_hits - shared_hits >= cuts.min_track_hits && to_float(shared_hits) <= cuts.max_shared * to_float(n_hits);
      team.once([&] {
        fitted.block.quality[fitted.lane] = 0.0F;
        if (chosen) work.fit_of_track[first + n_tracks] = first + best.item;
      });
      if (!chosen) continue;
      team.for_each(kTrackSlots, [&](int place) {
        if (fitted.hit(place) >= 0) taken[fitted.hit(place)] = 1;
      });
      ++n_tracks;
      n_track_hits += n_hits;
    }
    team.once([&] {
      work.track_rows.sizes[index] = n_tracks;
      work.track_hit_rows.sizes[index] = n_track_hits;
    });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
