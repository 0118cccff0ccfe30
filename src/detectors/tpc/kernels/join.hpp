#pragma once

#include "detectors/tpc/kernels/propagate.hpp"
#include "detectors/tpc/kernels/runs.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// Strings linked segments together. Each end is tested for whether a track begins there.
struct JoinSegments {
  static constexpr const char* kName = "JoinSegments";
  static constexpr int kThreads = 256;
  struct Chain {
    int n_points, n_segments;  // both 0 if no track begins at the end
  };
  struct Shared {
    Chain chains[kTile];
    int heads[kTile];  // in the tile
    int first_track, first_point;
  };
  Workspace work;

  /// A track begins at its inner end; one that turns back, at the end nearer the central electrode.
  [[nodiscard]] HITWEAVE_FN bool comes_first(int end, int other) const {
    const Helix<float>& a = work.ends.helix[end];
    const Helix<float>& b = work.ends.helix[other];
    const bool is_inner = a.x * a.along_x + a.y * a.along_y < 0;
    if (is_inner != (b.x * b.along_x + b.y * b.along_y < 0)) return is_inner;
    return abs(a.z) != abs(b.z) ? abs(a.z) < abs(b.z) : work.ends.hit[end] < work.ends.hit[other];
  }

  [[nodiscard]] HITWEAVE_FN Chain chain_from(int head) const {
    const Ends& ends = work.ends;
    const bool is_free = ends.partner[head] < 0;
    int length = 0;
    int n_segments = 0;
    int entry = head;
    int exit = head;
    do {
      exit = entry ^ 1;
      // A ring has no free end, and is opened at its lowest hit.
      if (!is_free && min(ends.hit[entry], ends.hit[exit]) < ends.hit[head]) return {};
      length += work.segments.runs[entry / 2].length;
      ++n_segments;
      entry = ends.partner[exit];
    } while (entry >= 0 && entry != head);
    if (length < work.model.min_track_hits || !(is_free ? comes_first(head, exit) : entry == head)) return {};
    return {length, n_segments};
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int tile) const {
    const int n_ends = items_in_tile(tile, work.counters->ends);
    if (n_ends <= 0) return;
    const auto n_points = static_cast<int>(
        team.sum(n_ends, [&](int i) { return (shared.chains[i] = chain_from(tile * kTile + i)).n_points; }));
    const int n_tracks = team.compact(
        n_ends, [&](int i) { return shared.chains[i].n_segments > 0; },
        [&](int i, int place) { shared.heads[place] = i; });
    team.once([&] {
      shared.first_track = among_threads::atomic_add(work.counters->tracks.runs, n_tracks);
      shared.first_point = among_threads::atomic_add(work.counters->tracks.points, n_points);
    });
    team.scan(
        n_tracks, [&](int i) { return shared.chains[shared.heads[i]].n_points; },
        [&](int i, int before) {
          const Chain chain = shared.chains[shared.heads[i]];
          const int head = tile * kTile + shared.heads[i];
          work.merged.runs[shared.first_track + i] = {shared.first_point + before, chain.n_points, 0};
          work.found[shared.first_track + i] = {
              work.ends.helix[head], head, work.ends.hit[head], 0, 0, chain.n_segments, 0, 0};
        });
  }
};

/// Lines up the points of a track's segments.
struct GatherPoints {
  static constexpr const char* kName = "JoinSegments";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int track) const {
    int first = work.merged.runs[track].first;
    int entry = work.found[track].first_end;
    for (int left = work.found[track].n_segments; left > 0; --left, entry = work.ends.partner[entry ^ 1]) {
      const Run segment = work.segments.runs[entry / 2];
      team.for_each(segment.length, [&](int i) {
        const int from = segment.first + (entry % 2 == 0 ? i : segment.length - 1 - i);
        work.merged.points[first + i] = work.segments.points[from];
        work.merged.sources[first + i] = work.segments.sources[from];
      });
      first += segment.length;
    }
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
