#pragma once

// From marks in the order of time to the rows of a table.

#include "detectors/straws/kernels/time_order.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

struct PlaceTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Hits hits;
  Marks marks;
  TrackRows rows;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    const Mark* own = marks.in_time + marks.of_bunch.starts[bunch];
    Placement* placements = rows.of_mark + marks.of_bunch.starts[bunch];
    const int count = marks.of_bunch.sizes[bunch];
    const auto is_reported = [&](int i) {
      return own[i].witness == rows.witness && own[i].n_hits > 0 && owns(hits, own[i].t0);
    };
    const int n_hits = team.scan(
        count, [&](int i) { return is_reported(i) ? own[i].n_hits : 0; },
        [&](int i, int before) {
          placements[i] = {-1, before};
        });
    const int n_tracks = team.compact(count, is_reported, [&](int i, int before) { placements[i].row = before; });
    team.once([&] {
      rows.tracks.sizes[bunch] = n_tracks;
      rows.hits.sizes[bunch] = n_hits;
    });
  }
};

struct OffsetTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Hits hits;
  Marks marks;
  TrackRows rows;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    Placement* placements = rows.of_mark + marks.of_bunch.starts[bunch];
    team.for_each(marks.of_bunch.sizes[bunch], [&](int i) {
      if (placements[i].row < 0) return;
      placements[i].row += rows.tracks.starts[bunch];
      placements[i].first_hit += rows.hits.starts[bunch];
    });
    if (bunch >= hits.input.n_events) return;
    team.once([&] {
      const int next_bunch = is_stream(hits) ? hits.n_bunches : bunch + 1;
      rows.track_offsets[bunch + 1] = rows.tracks.starts[next_bunch];
      rows.hit_offsets[bunch + 1] = rows.hits.starts[next_bunch];
      if (bunch == 0) rows.track_offsets[0] = rows.hit_offsets[0] = 0;
      rows.event_tracks[bunch] = rows.tracks.starts[next_bunch] - rows.tracks.starts[bunch];
    });
  }
};

inline void place_tracks(compute::Queue& queue, const Hits& hits, const Marks& marks, const TrackRows& rows) {
  launch_teams(queue, PlaceTracks{hits, marks, rows}, hits.n_bunches);
  prefix_sums(queue, rows.tracks);
  prefix_sums(queue, rows.hits);
  launch_teams(queue, OffsetTracks{hits, marks, rows}, hits.n_bunches);
}

/// A tracker on its own puts a track into the collision of the one before it if their t0 agree within errors.
HITWEAVE_FN bool begins_collision(const MarksInTime& marks, int own, float longest_gap_ns) {
  constexpr float kSigmas = 3;
  const Mark& mark = marks[own];
  for (int rank = own - 1; marks.is_near(rank, mark, truncate(longest_gap_ns) + 1); --rank) {
    const Mark& other = marks[rank];
    if (other.n_hits == 0) continue;
    return ns_between(other.t0, mark.t0) >
           min(longest_gap_ns, kSigmas * sqrt(square(mark.sigma_t0) + square(other.sigma_t0)));
  }
  return true;
}

struct CountGivenUp {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Hits hits;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    const BunchHeader& header = hits.bunches[bunch];
    if (header.is_given_up == 0) return;
    team.for_each(header.last_row - header.first_row, [&](int i) {
      Tally* tally = tally_of(hits, bunch, header.first_row + i);
      if (tally != nullptr && hits.slot[header.first_row + i] >= 0) atomic_add(tally->given_up, 1);
    });
  }
};

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
