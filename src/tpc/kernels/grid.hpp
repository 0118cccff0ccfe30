#pragma once

// Checks the clusters and sorts each pad row by z, into bins that hold one cluster on average.

#include "compute/kernel.hpp"
#include "hitweave/status.hpp"
#include "tpc/workspace.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// Pile-up reaches a little across the central electrode. Anything further out shares the outermost bins.
inline constexpr float kGridLength = 270;

/// A repeated cluster stays in the grid with this y, where no search finds it.
inline constexpr float kVoidY = 1e4F;

HITWEAVE_FN int sector_of(int line) { return line / kMaxRows % kSectors; }
HITWEAVE_FN float z_origin_of(int line) { return sector_of(line) < kSectorsPerSide ? -15.0F : 15.0F - kGridLength; }

template <class Real>
HITWEAVE_FN auto bin_of(Real z_from_origin, Real n_hits) {
  return truncate(min(max(z_from_origin * ((n_hits + 1.0F) * (1 / kGridLength)), Real(0.0F)), n_hits));
}

/// The hits of a line from a little below one z to a little above another, but at most kMaxBinHits.
template <class Whole>
struct HitRange {
  Whole begin, end;
};

template <class Whole, class Real, class Gather>
HITWEAVE_FN HitRange<Whole> hits_between(const Grid& grid, Whole line, Real low, Real high, Gather read) {
  const Whole first = read(grid.lines.starts, line);
  const Real count = to_float(read(grid.lines.starts, line + 1) - first);
  const Whole begin = read(grid.bins, first + line + bin_of(low, count));
  return {begin, min(read(grid.bins, first + line + bin_of(high, count) + 1), begin + kMaxBinHits)};
}

/// A positive score that carries a number below 256 in its lowest bits. The least of them is the same in any order.
HITWEAVE_FN Floats tagged(Floats score, Ints tag) { return as_floats((as_ints(score + 1e-6F) & ~255) | tag); }
HITWEAVE_FN float least(Floats scores) { return -largest(-scores); }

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
      out.n_hits[event] = static_cast<int>(work.input.event_offsets[event + 1] - work.input.event_offsets[event]);
      out.n_tracks[event] = out.n_unknown_row[event] = out.n_bad_value[event] = 0;
      out.n_masked[event] = out.n_repeated[event] = 0;
    });
    if (group != 0) return;
    team.for_each(sizeof(Counters) / sizeof(int), [&](int i) { reinterpret_cast<int*>(work.counters)[i] = 0; });
    team.once([&] { work.counters->inputs = work.input.n_hits; });
  }
};

struct CheckHits {
  static constexpr const char* kName = "CheckHits";
  Workspace work;

  HITWEAVE_FN void operator()(int hit) const {
    constexpr float kMostShift = 3;
    constexpr float kMostZ = 500;
    const Input& in = work.input;
    const Model& model = work.model;
    int event = 0;
    for (int beyond = in.n_events; beyond - event > 1;) {
      const int middle = (event + beyond) / 2;
      (static_cast<int>(in.event_offsets[middle] - in.event_offsets[0]) <= hit ? event : beyond) = middle;
    }
    const int sector = in.sector[hit];
    const int row = in.row[hit];
    int* reason = nullptr;
    if (sector < 0 || sector >= kSectors || row < 0 || row >= model.n_rows) {
      reason = work.events.n_unknown_row;
    } else if (model.is_masked != nullptr && model.is_masked[sector * kMaxRows + row] != 0) {
      reason = work.events.n_masked;
    } else if (!(abs(in.x[hit] - model.row_x[row]) < kMostShift &&
                 abs(in.y[hit]) < model.half_width[row] + kMostShift && abs(in.z[hit]) < kMostZ)) {
      reason = work.events.n_bad_value;
    }
    if (reason != nullptr) {
      atomic_add(reason[event], 1);
      if (reason != work.events.n_masked) atomic_or(work.events.status[event], status::kBadHits);
      work.grid.line_of_input[hit] = -1;
      return;
    }
    const int line = event * kLinesPerEvent + sector * kMaxRows + row;
    work.grid.line_of_input[hit] = line;
    work.grid.slot_of_input[hit] = atomic_add(work.grid.lines.sizes[line], 1);
  }
};

struct FillRows {
  static constexpr const char* kName = "FillRows";
  Workspace work;

  HITWEAVE_FN void operator()(int hit) const {
    const Input& in = work.input;
    const int line = work.grid.line_of_input[hit];
    if (line < 0) return;
    const int source = hit - static_cast<int>(in.event_offsets[line / kLinesPerEvent] - in.event_offsets[0]);
    // Adding zero makes -0 and +0 one value.
    work.grid.unsorted[work.grid.lines.starts[line] + work.grid.slot_of_input[hit]] = {
        in.x[hit] + 0.0F, in.y[hit] + 0.0F, in.z[hit] + 0.0F, source};
  }
};

struct SortRows {
  static constexpr const char* kName = "SortRows";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int line) const {
    const Grid& grid = work.grid;
    const int first = grid.lines.starts[line];
    const int count = grid.lines.sizes[line];
    int* bins = grid.bins + first + line;
    if (count == 0) return team.once([&] { bins[0] = first; });

    // The lists by input row are free by now.
    int* slots = grid.slot_of_input + first;
    int* by_bin = grid.line_of_input;
    const Cluster* clusters = grid.unsorted + first;
    const float origin = z_origin_of(line);
    const auto bin = [&](int i) { return bin_of(clusters[i].z - origin, to_float(count)); };
    team.for_each(count + 1, [&](int i) { bins[i] = 0; });
    team.for_each(count, [&](int i) { slots[i] = atomic_add(bins[bin(i)], 1); });
    team.scan(
        count + 1, [&](int i) { return bins[i]; }, [&](int i, int before) { bins[i] = first + before; });
    team.for_each(count, [&](int i) { by_bin[bins[bin(i)] + slots[i]] = i; });
    team.for_each(count, [&](int binned) {
      const int i = by_bin[first + binned];
      const Cluster own = clusters[i];
      const int own_bin = bin(i);
      const int begin = bins[own_bin];
      const int end = own_bin == count ? first + count : bins[own_bin + 1];
      const int event = line / kLinesPerEvent;
      int place = begin;
      bool is_repeat = false;
      if (count > kMaxRowHits || end - begin > kMaxBinHits) {
        atomic_or(work.events.status[event], status::kTooManyHits);
        place = first + binned;
      } else if (end - begin > 1) {
        for (int j = begin; j < end; ++j) {
          const Cluster other = clusters[by_bin[j]];
          if (other.z != own.z) {
            place += other.z < own.z ? 1 : 0;
            continue;
          }
          const bool repeats = other.y == own.y && other.x == own.x && other.source < own.source;
          place += other.y < own.y || (other.y == own.y && other.x < own.x) || repeats ? 1 : 0;
          is_repeat = is_repeat || repeats;
        }
      }
      if (is_repeat) atomic_add(work.events.n_repeated[event], 1);
      grid.x[place] = own.x;
      grid.y[place] = is_repeat ? kVoidY : own.y;
      grid.z[place] = own.z;
      grid.source[place] = own.source;
      grid.line[place] = line;
    });
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
