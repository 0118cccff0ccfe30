#pragma once

// Sorts the clusters of each pad row by z, into bins that hold one cluster on average.

#include "detectors/tpc/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/status.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// Pile-up reaches a little across the central electrode. Anything further out shares the outermost bins.
inline constexpr float kGridLength = 270;

/// A repeated cluster stays in the grid with this y, where no search finds it.
inline constexpr float kVoidY = 1e4F;

HITWEAVE_FN int sector_of(int line) { return line / kMaxRows % kSectors; }
HITWEAVE_FN float z_origin_of(int line) {
  constexpr float kBeyondElectrodeCm = 15;  // pile-up seems to lie on the wrong side
  return sector_of(line) < kSectorsPerSide ? -kBeyondElectrodeCm : kBeyondElectrodeCm - kGridLength;
}

template <class Real>
HITWEAVE_FN auto bin_of(Real z_from_origin, Real n_hits) {
  return truncate(min(max(z_from_origin * ((n_hits + 1.0F) * (1 / kGridLength)), Real(0.0F)), n_hits));
}

/// The hits of a line from a little below one z to a little above another, but at most kMaxBinHits.
struct HitRange {
  Ints begin, end;
};

/// For one line, or for a line in each lane.
template <class Whole>
HITWEAVE_FN HitRange hits_between(const Grid& grid, Whole line, Floats low, Floats high) {
  const Whole first = gather(grid.lines.starts, line);
  const Floats count = to_float(gather(grid.lines.starts, line + 1) - first);
  const Ints begin = gather(grid.bins, first + line + bin_of(low, count));
  return {begin, min(gather(grid.bins, first + line + bin_of(high, count) + 1), begin + kMaxBinHits)};
}

/// A positive score that carries a number below 256 in its lowest bits. The least of them is the same in any order.
HITWEAVE_FN Floats tagged(Floats score, Ints tag) {
  constexpr float kNoDenormal = 1e-6F;
  return as_floats((as_ints(score + kNoDenormal) & ~255) | tag);
}

struct Reset {
  static constexpr const char* kName = "Reset";
  struct Shared {};
  Workspace work;

  /// One team for each sector of each event.
  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int group) const {
    constexpr int kBuckets = kBucketsPerEvent / kSectors;
    const int spare = group + 1 == work.input.n_events * kSectors ? 1 : 0;
    team.for_each(kMaxRows + spare, [&](int row) {
      const int line = group * kMaxRows + row;
      work.grid.lines.sizes[line] = work.track_rows.sizes[line] = work.hit_rows.sizes[line] = 0;
    });
    team.for_each(kBuckets + spare, [&](int i) { work.ends.buckets.sizes[group * kBuckets + i] = 0; });
    if (group % kSectors != 0) return;
    team.once([&] {
      const int event = group / kSectors;
      const EventColumns& out = work.events;
      out.status[event] = 0;
      out.n_hits[event] = first_row(work.input, event + 1) - first_row(work.input, event);
      out.n_unknown_row[event] = out.n_bad_value[event] = 0;
      out.n_masked[event] = out.n_repeated[event] = 0;
    });
    if (group != 0) return;
    team.for_each(sizeof(Counters) / sizeof(int), [&](int i) { reinterpret_cast<int*>(work.counters)[i] = 0; });
    team.once([&] { work.counters->inputs = first_row(work.input, work.input.n_events); });
  }
};

struct FillRows {
  static constexpr const char* kName = "FillRows";
  Workspace work;

  HITWEAVE_FN void operator()(int hit) const {
    const Input& in = work.input;
    const int line = work.grid.line_of_input[hit];
    if (line < 0) return;
    const int source = hit - first_row(in, line / kLinesPerEvent);
    // Adding zero makes -0 and +0 one value.
    work.grid.unsorted[work.grid.lines.starts[line] + work.grid.slot_of_input[hit]] = {
        in.x[hit] + 0.0F, in.y[hit] + 0.0F, in.z[hit] + 0.0F, source};
  }
};

struct SortRows {
  static constexpr const char* kName = "SortRows";
  struct Shared {};
  Workspace work;

  static constexpr int kTied = -1;

  /// The places by z of some hits that are in the order of their bins, or kTied for those that z does not settle.
  [[nodiscard]] HITWEAVE_FN Ints places_by_z(int line, int first, Ints hits, Mask live) const {
    const float* by_bin = work.grid.z_by_bin + first_lane(hits);
    const int count = work.grid.lines.sizes[line];
    const int* bins = work.grid.bins + first + line;
    const Floats z = select(live, load(by_bin), Floats(0.0F));
    const Ints bin = bin_of(z - z_origin_of(line), Floats(to_float(count)));
    const Ints earlier = select(live, hits - gather(bins, bin), Ints(0));
    const Ints end = select(bin < count, gather(bins, min(bin + 1, Ints(count))), Ints(first + count));
    const Ints later = select(live, end - hits - 1, Ints(0));
    Ints places = hits;
    Mask is_tied = false;
    for (int step = 1; any(earlier >= step); ++step) {
      places = select(earlier >= step && load(by_bin - step) > z, places - 1, places);
      is_tied = is_tied || (earlier >= step && load(by_bin - step) == z);
    }
    for (int step = 1; any(later >= step); ++step) {
      places = select(later >= step && load(by_bin + step) < z, places + 1, places);
      is_tied = is_tied || (later >= step && load(by_bin + step) == z);
    }
    return select(is_tied, Ints(kTied), places);
  }

  /// Equal z go by y, by x and by their order in the input.
  [[nodiscard]] HITWEAVE_FN static int place_among(const Cluster* clusters, const int* by_bin, int begin, int end,
                                                   const Cluster& own, bool& is_repeat) {
    int place = begin;
    for (int j = begin; j < end; ++j) {
      const Cluster other = clusters[by_bin[j]];
      const bool repeats = other.z == own.z && other.y == own.y && other.x == own.x && other.source < own.source;
      const bool is_left = other.y < own.y || (other.y == own.y && other.x < own.x);
      place += other.z < own.z || (other.z == own.z && is_left) || repeats ? 1 : 0;
      is_repeat = is_repeat || repeats;
    }
    return place;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int line) const {
    const Grid& grid = work.grid;
    const int first = grid.lines.starts[line];
    const int count = grid.lines.sizes[line];
    const int event = line / kLinesPerEvent;
    int* bins = grid.bins + first + line;
    if (count == 0) return team.once([&] { bins[0] = first; });

    // The lists by input row are free by now.
    int* slots = grid.slot_of_input + first;
    int* by_bin = grid.line_of_input;
    const Cluster* clusters = grid.unsorted + first;
    const float origin = z_origin_of(line);
    const auto bin = [&](float z) { return bin_of(z - origin, to_float(count)); };
    team.for_each(count + 1, [&](int i) { bins[i] = 0; });
    const auto crowded = team.sum(count, [&](int i) {
      slots[i] = atomic_add(bins[bin(clusters[i].z)], 1);
      return slots[i] >= kMaxBinHits;
    });
    team.scan(
        count + 1, [&](int i) { return bins[i]; }, [&](int i, int before) { bins[i] = first + before; });
    team.for_each(count, [&](int i) {
      const int place = bins[bin(clusters[i].z)] + slots[i];
      by_bin[place] = i;
      grid.z_by_bin[place] = clusters[i].z;
    });

    const bool is_flooded = count > kMaxRowHits || crowded > 0;
    if (is_flooded) team.once([&] { among_threads::atomic_or(work.events.status[event], status::kTooManyHits); });
    int* places = slots;
    team.for_lanes(count, [&](Ints items, Mask live) {
      store_if(places + first_lane(items), live,
               is_flooded ? items + first : places_by_z(line, first, items + first, live));
      store_if(grid.line + first + first_lane(items), live, Ints(line));
    });
    team.for_each(count, [&](int i) {
      const Cluster own = clusters[by_bin[first + i]];
      int place = places[i];
      bool is_repeat = false;
      if (place == kTied) {
        const int end = bin(own.z) == count ? first + count : bins[bin(own.z) + 1];
        place = place_among(clusters, by_bin, bins[bin(own.z)], end, own, is_repeat);
        if (is_repeat) among_threads::atomic_add(work.events.n_repeated[event], 1);
      }
      grid.x[place] = own.x;
      grid.y[place] = is_repeat ? kVoidY : own.y;
      grid.z[place] = own.z;
      grid.source[place] = own.source;
    });
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
