#pragma once

// An event's hits in the order of station and phi, and the search for those nearest to some phi.

#include "detectors/velo/tracks/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// A hit for each lane.
struct Hits {
  Floats x, y, z;
  Ints tag;

  static constexpr int kModuleShift = 15;
  static constexpr int kEdgeShift = 21;

  [[nodiscard]] HITWEAVE_FN Ints number() const { return tag & kMostHits; }
  [[nodiscard]] HITWEAVE_FN Ints module() const { return tag >> kModuleShift & 63; }
  [[nodiscard]] HITWEAVE_FN Ints station() const { return module() >> 1; }

  /// The edge between two bins in phi that is nearest to it.
  [[nodiscard]] HITWEAVE_FN Ints edge() const { return tag >> kEdgeShift; }
};

HITWEAVE_FN Hits gather_hits(const Hit* hits, Ints index) {
  const Quartet own = gather_quartets(hits, index);
  return {own.a, own.b, own.c, as_ints(own.d)};
}

HITWEAVE_FN int station_in(int tag) { return tag >> (Hits::kModuleShift + 1) & 31; }
HITWEAVE_FN int station_of(const Hit& hit) { return station_in(as_ints(hit.tag)); }

/// It rises from 0 to 1 with phi, and needs no arc tangent.
HITWEAVE_FN Floats turn_of(Floats x, Floats y) {
  constexpr float kTinyMm = 1e-6F;
  const Floats share = y / (abs(x) + abs(y) + kTinyMm);
  return select(x >= 0.0F, 1.0F + share, 3.0F - share) * 0.25F;
}

/// An event's part of the buffers.
struct Event : Buffers {
  int n_hits;
  int bins;  // in phi, for each station
};

HITWEAVE_FN int first_buffer_row(const Workspace& work, int event) {
  return static_cast<int>(work.room_offsets[event] - work.room_offsets[0]) + event * kSpareRows;
}

HITWEAVE_FN Buffers buffers_of(const Workspace& work, int event) {
  const int at = first_buffer_row(work, event);
  const Buffers& all = work.buffers;
  const Ends& ends = all.ends;
  return {all.hits + at,
          all.row + at,
          all.cells + std::int64_t{kCellsPerRow} * at,
          all.twins + at,
          all.claim + at,
          all.free_hits + at,
          all.free_before + at,
          all.links + at,
          all.scored_tags + at,
          {ends.x + at, ends.y + at, ends.z + at, ends.tx + at, ends.ty + at, ends.lever + at, ends.progress + at},
          all.candidates + at / 2,
          all.tracks + at / 2,
          all.score + at / 2,
          all.holes + at / 2,
          all.vertices + at / kRowsPerVertex};
}

/// A search looks at so many hits of a station. Its window in phi thus narrows where hits are dense, and its cost is
/// the same everywhere.
inline constexpr int kNearest = 4;

/// Those hits, which may lie on both sides of where phi wraps around. A station with fewer repeats them.
struct Nearest {
  Ints lowest, first, end;

  [[nodiscard]] HITWEAVE_FN Mask exist() const { return end > first; }

  [[nodiscard]] HITWEAVE_FN Ints operator[](Ints which) const {
    const Ints at = lowest + which;
    const Ints wrapped = select(at < first, at + (end - first), select(at < end, at, at - (end - first)));
    return max(min(max(wrapped, first), end - 1), Ints(0));
  }
};

/// The hits that a search may take: all, or the free ones.
struct Pool {
  /// Searches may ask for stations beyond the detector, which are empty.
  static constexpr int kMargin = 2;
  static constexpr int kRanges = kStations + 2 * kMargin;

  const Hit* hits;
  int count;
  const int* ranges;       // for each station, its first hit, and above 16 bits its end
  const int* free_before;  // null if it has all hits

  [[nodiscard]] HITWEAVE_FN Nearest nearest(const Event& event, Ints station, Ints edge, int count) const {
    const Ints range = gather(ranges, station + kMargin);
    Ints at = gather(event.cells, clamp(station, 0, kStations - 1) * event.bins + edge);
    if (free_before != nullptr) at = gather(free_before, at);
    return {at - count / 2, range & 0xFFFF, range >> 16};
  }
};

template <class Team>
HITWEAVE_FN Pool pool_of(const Team& team, const Event& event, const Hit* hits, int count, const int* free_before,
                         int* ranges) {
  team.for_each(Pool::kRanges, [&](int i) {
    const auto start_of = [&](int station) {
      const int at = event.cells[clamp(station, 0, kStations) * event.bins];
      return free_before != nullptr ? free_before[at] : at;
    };
    ranges[i] = start_of(i - Pool::kMargin) | start_of(i - Pool::kMargin + 1) << 16;
  });
  return {hits, count, ranges, free_before};
}

/// The claim on a hit of a finished track, which no other can beat.
inline constexpr std::uint32_t kTaken = 0;

template <class Team>
HITWEAVE_FN Pool pool_of_free_hits(const Team& team, const Event& event, int* ranges) {
  const int count = team.scan(
      event.n_hits + 1, [&](int hit) { return hit < event.n_hits && event.claim[hit] != kTaken ? 1 : 0; },
      [&](int hit, int before) { event.free_before[hit] = before; });
  team.for_those(
      event.n_hits, [&](int hit) { return event.claim[hit] != kTaken; },
      [&](int hit) { event.free_hits[event.free_before[hit]] = event.hits[hit]; });
  return pool_of(team, event, event.free_hits, count, event.free_before, ranges);
}

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
