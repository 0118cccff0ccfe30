#pragma once

#include <cstdint>

#include "detectors/straws/kernels/check_hits.hpp"
#include "detectors/straws/marks.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN double ns_of(std::int64_t fine_ticks) { return static_cast<double>(fine_ticks) / kFineTicksPerNs; }

/// For two times that are close.
HITWEAVE_FN float ns_between(std::int64_t from, std::int64_t to) {
  return to_float(static_cast<int>(to - from)) * (1.0F / kFineTicksPerNs);
}

/// Slices of a stream overlap, and find the same things there. The one that owns a thing's t0 reports it.
HITWEAVE_FN bool owns(const Hits& hits, std::int64_t t0) {
  return !is_stream(hits) || (ns_of(t0) >= hits.input.place.from_ns && ns_of(t0) < hits.input.place.to_ns);
}

struct ClearMarks {
  static constexpr const char* kName = "TimeOrder";
  static constexpr int kThreads = 256;
  struct Shared {};
  Marks marks;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int /*group*/) const {
    team.for_each(marks.of_bunch.count, [&](int bunch) { marks.of_bunch.sizes[bunch] = 0; });
    team.once([&] { *marks.count = *marks.of_bunch.total = 0; });
  }
};

/// Its t0 must be within a stray of its bunch's core.
HITWEAVE_FN void add_mark(const Marks& marks, Mark mark) {
  mark.place = atomic_add(marks.of_bunch.sizes[mark.bunch], 1);
  marks.added[atomic_add(*marks.count, 1)] = mark;
}

struct GroupMarks {
  static constexpr const char* kName = "TimeOrder";
  Hits hits;
  Marks marks;

  HITWEAVE_FN void operator()(int item) const {
    const Mark& mark = marks.added[item];
    const int place = marks.of_bunch.starts[mark.bunch] + mark.place;
    marks.by_bunch[place] = item;
    marks.rough_t0[place] =
        is_stream(hits) ? static_cast<float>(ns_of(mark.t0) - hits.input.place.clocks[compute::kTilesAhead]) : 0.0F;
  }
};

/// Only the marks of nearby bunches can be out of order.
struct RankMarks {
  static constexpr const char* kName = "TimeOrder";
  Hits hits;
  Marks marks;

  HITWEAVE_FN static bool goes_before(const Mark& a, const Mark& b) {
    if (a.t0 != b.t0) return a.t0 < b.t0;
    if (a.witness != b.witness) return a.witness < b.witness;
    return a.key != b.key ? a.key > b.key : a.item < b.item;
  }

  HITWEAVE_FN void operator()(int item) const {
    const Mark mark = marks.added[marks.by_bunch[item]];
    const BunchHeader& home = hits.bunches[mark.bunch];
    const float rough = marks.rough_t0[item];
    const int stray = hits.input.stray;
    int rank = marks.of_bunch.starts[home.first_near];
    for (int bunch = home.first_near; bunch < home.last_near; ++bunch) {
      const int count = marks.of_bunch.sizes[bunch];
      const TimeSpan core = hits.bunches[bunch].core;
      if (count == 0 || (is_stream(hits) && (core.first - stray) * kFinePerTick > mark.t0)) continue;
      if (is_stream(hits) && (core.last + stray) * kFinePerTick < mark.t0) {
        rank += count;
        continue;
      }
      const int first = marks.of_bunch.starts[bunch];
      for (int next = first; next < first + count; next += kLanes) {
        const Floats others = load(marks.rough_t0 + next);
        const Mask is_there = count_from(next) < first + count;
        rank += count_true(is_there && others < rough);
        for_each_lane(is_there && others == rough,
                      [&](int lane) { rank += goes_before(marks.added[marks.by_bunch[next + lane]], mark) ? 1 : 0; });
      }
    }
    marks.in_time[rank] = mark;
  }
};

inline void order_marks(compute::Queue& queue, const Hits& hits, const Marks& marks) {
  prefix_sums(queue, marks.of_bunch);
  launch_items(queue, GroupMarks{hits, marks}, marks.count, marks.limit);
  launch_items(queue, RankMarks{hits, marks}, marks.count, marks.limit);
}

/// The marks in that order. From here on a bunch stands for as many of them as it had added. For an event, those are
/// its own.
struct MarksInTime {
  const Marks& marks;
  bool are_of_stream;

  HITWEAVE_FN MarksInTime(const Hits& hits, const Marks& own) : marks(own), are_of_stream(is_stream(hits)) {}

  [[nodiscard]] HITWEAVE_FN const Mark& operator[](int rank) const { return marks.in_time[rank]; }
  [[nodiscard]] HITWEAVE_FN int size() const { return *marks.of_bunch.total; }

  /// Whether a mark exists, is of the same event as `mark`, and has a t0 within `ns` of its own.
  [[nodiscard]] HITWEAVE_FN bool is_near(int rank, const Mark& mark, int ns) const {
    if (rank < 0 || rank >= size()) return false;
    const Mark& other = (*this)[rank];
    if (!are_of_stream) return other.bunch == mark.bunch;
    return max(other.t0 - mark.t0, mark.t0 - other.t0) <= std::int64_t{ns} * kFineTicksPerNs;
  }

  /// Runs `visit(rank)` for the marks that are near one in that sense, in order, itself included.
  template <class Visit>
  HITWEAVE_FN void around(int own, int ns, Visit visit) const {
    const Mark& mark = (*this)[own];
    int rank = own;
    while (is_near(rank - 1, mark, ns)) --rank;
    for (; is_near(rank, mark, ns); ++rank) visit(rank);
  }

  /// The first mark from `t0` on, which is within a stray of the core of `bunch`.
  [[nodiscard]] HITWEAVE_FN int first_from(std::int64_t t0, const BunchHeader& bunch) const {
    int low = marks.of_bunch.starts[bunch.first_near];
    for (int high = marks.of_bunch.starts[bunch.last_near]; low < high;) {
      const int middle = (low + high) >> 1;
      const bool is_earlier = (*this)[middle].t0 < t0;
      low = is_earlier ? middle + 1 : low;
      high = is_earlier ? high : middle;
    }
    return low;
  }
};

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
