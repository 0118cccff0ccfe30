#pragma once

#include "detectors/straws/planes/kernels/event.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// Takes the best of an event's candidates first, and each further one if most of its hits are still free. An event
/// with enough hits left goes on to the next pass.
struct SelectTracks {
  static constexpr const char* kName = "SelectTracks";
  static constexpr int kThreads = 16;
  struct Shared {};
  Workspace work;
  int pass;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Cuts& cuts = work.model->cuts;
    const Event event(work, index);
    const int roads = event.state.roads;
    const int first = roads > 0 ? event.state.first_road : 0;
    const Candidate* candidates = work.candidates + first;
    int* ranked = work.ranked + first;
    int n_tracks = work.track_rows.sizes[index];
    int n_track_hits = work.track_hit_rows.sizes[index];
    int free_hits = event.state.free_hits;
    const auto good = team.sum(roads, [&](int i) {
      const float quality = candidates[i].quality;
      ranked[rank_among(roads, [&](int j) {
        return j < i ? candidates[j].quality >= quality : candidates[j].quality > quality;
      })] = i;
      return quality > 0.0F;
    });
    for (int rank = 0; rank < static_cast<int>(good); ++rank) {
      const Candidate& own = candidates[ranked[rank]];
      const int n_hits = own.track.n_hits;
      const int free = static_cast<int>(team.sum(n_hits, [&](int i) { return event.hits[own.hits[i].hit].is_free; }));
      if (to_float(n_hits - free) > cuts.max_shared * to_float(n_hits)) continue;
      // Other bases may fit a doubtful track better. After those, one that leaves room for no other has no rival.
      if (!own.is_sure && (pass < kSurePasses || free_hits - free >= cuts.min_layers)) continue;
      team.for_each(n_hits, [&](int i) {
        event.hits[own.hits[i].hit].is_free = 0;
        work.found_hits[event.first_track_hit() + n_track_hits + i] = own.hits[i];
      });
      team.once([&] { work.found[event.first_track() + n_tracks] = own.track; });
      ++n_tracks;
      n_track_hits += n_hits;
      free_hits -= free;
    }
    team.once([&] {
      work.track_rows.sizes[index] = n_tracks;
      work.track_hit_rows.sizes[index] = n_track_hits;
      event.state.free_hits = free_hits;
      if (free_hits >= cuts.min_layers)
        work.open_events[(pass + 1) % 2][atomic_add(work.counts->pass[pass + 1].events, 1)] = index;
    });
  }
};

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
