#pragma once

// An event's hits in the order of station and phi, and the search for those nearest to some phi.

#include "detectors/velo/tracks/buffers.hpp"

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

template <class Index>
HITWEAVE_FN Hits gather_hits(const Hit* hits, const Index& index) {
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

/// An entry of an array of 16-bit numbers, which lanes can read only as halves of words.
HITWEAVE_FN int half_of(const int* words, int index) { return words[index >> 1] >> (index & 1) * 16 & 0xFFFF; }

template <class Lanes>
HITWEAVE_FN Lanes half_of(const int* words, Lanes index) {
  const Lanes word = gather(words, index >> 1);
  return select((index & 1) > 0, word >> 16, word & 0xFFFF);
}

struct Event : Buffers {
  int n_hits;
  int bins;     // in phi, for each station
  int* listed;  // the count of a list that is being made

  /// A *cell* is a bin of a station. There is one more for the end, and they are handled four at a time.
  [[nodiscard]] HITWEAVE_FN int cell_words() const { return (kStations * bins / 4 + 1) * 2; }

  template <class Number>
  [[nodiscard]] HITWEAVE_FN Number start_of(Number cell) const {
    return half_of(cells, cell);
  }
};

/// A search looks at so many hits of a station. Its window in phi thus narrows where hits are dense, and its cost is
/// the same everywhere.
inline constexpr int kNearest = 4;

/// Those hits follow each other from `lowest` on, in a station from `first` to `end`.
struct Nearest {
  Ints lowest, first, end;

  [[nodiscard]] HITWEAVE_FN Mask exist() const { return end > first; }

  /// This goes around where phi does. A station with too few hits repeats them.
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
    Ints at = event.start_of(clamp(station, 0, kStations - 1) * event.bins + edge);
    if (free_before != nullptr) at = gather(free_before, at);
    return {at - count / 2, range & 0xFFFF, range >> 16};
  }
};

template <class Team>
HITWEAVE_FN Pool pool_of(const Team& team, const Event& event, const Hit* hits, int count, const int* free_before,
                         int* ranges) {
  team.for_each(Pool::kRanges, [&](int i) {
    const auto start_of = [&](int station) {
      const int at = event.start_of(clamp(station, 0, kStations) * event.bins);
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
  int* const numbers = event.links;
  const int count = team.scan(
      event.n_hits + 1, [&](int hit) { return static_cast<int>(event.claim[hit] != kTaken); },
      [&](int hit, int before) {
        event.free_before[hit] = before;
        // Only a GPU has to skip the others: on a CPU the next free hit writes over them, which spares a branch.
        if (!kOnGpu || event.claim[hit] != kTaken) numbers[before] = hit;
      });
  team.for_each(count, [&](int i) { event.free_hits[i] = event.hits[numbers[i]]; });
  return pool_of(team, event, event.free_hits, count, event.free_before, ranges);
}

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
