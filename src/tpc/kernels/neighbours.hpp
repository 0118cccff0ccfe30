#pragma once

// The cellular automaton: each hit picks the pair two rows below and above with which it is straightest.

#include "tpc/kernels/grid.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kRowStep = 2;

struct Neighbours {
  static constexpr const char* kName = "Neighbours";
  static constexpr int kMostCandidates = 16;
  static constexpr float kWindowY = 3;
  static constexpr float kMostSlopeZ = 2.5F;
  static constexpr float kMostKink = 1.0F;  // squared change of slope, in inner rows
  Workspace work;

  struct Candidates {
    float slope_y[kMostCandidates + kLanes], slope_z[kMostCandidates + kLanes];
    int hit[kMostCandidates + kLanes];
    int count;
  };

  /// The window follows the line from the beam axis in y, but assumes no vertex in z.
  HITWEAVE_FN void collect(int line, int row, int step, float y, float z, Candidates& found) const {
    const Grid& grid = work.grid;
    const float x = work.model.row_x[row];
    const float dx = work.model.row_x[row + step] - x;
    const float per_dx = 1 / dx;
    const float centre_dy = y * dx / x;
    const float reach = kMostSlopeZ * abs(dx);
    const float height = z - z_origin_of(line);
    const auto range = hits_between(grid, line + step, height - reach, height + reach,
                                    [](const int* values, int index) { return values[index]; });
    int count = 0;
    for (int i = range.begin; i < range.end && count < kMostCandidates; i += kLanes) {
      const Floats dy = load(grid.y + i) - y;
      const Floats dz = load(grid.z + i) - z;
      const Ints hits = count_from(i);
      const Packer append{hits < range.end && abs(dy - centre_dy) < kWindowY && abs(dz) < reach, count};
      append(found.slope_y, dy * per_dx);
      append(found.slope_z, dz * per_dx);
      append(found.hit, hits);
      count += count_true(append.keep);
    }
    found.count = min(count, kMostCandidates);
  }

  HITWEAVE_FN void operator()(int hit) const {
    work.up[hit] = work.down[hit] = work.track_at[hit] = -1;
    work.claims[hit] = 0;
    const int line = work.grid.line[hit];
    const int row = line % kMaxRows;
    const float y = work.grid.y[hit];
    if (row < kRowStep || row + kRowStep >= work.model.n_rows || y == kVoidY) return;
    if ((work.events.status[line / kLinesPerEvent] & status::kTooManyHits) != 0) return;

    Candidates above;
    Candidates below;
    collect(line, row, kRowStep, y, work.grid.z[hit], above);
    if (above.count == 0) return;
    collect(line, row, -kRowStep, y, work.grid.z[hit], below);
    Floats best = kMostKink;
    for (int first = 0; first < above.count; first += kLanes) {
      const Ints uppers = count_from(first);
      const Floats slope_y = select(uppers < above.count, load(above.slope_y + first), Floats(1e3F));
      const Floats slope_z = select(uppers < above.count, load(above.slope_z + first), Floats(0.0F));
      for (int lower = 0; lower < below.count; ++lower) {
        const Floats kink = square(slope_y - below.slope_y[lower]) + 0.5F * square(slope_z - below.slope_z[lower]);
        best = min(best, tagged(kink, uppers + lower * kMostCandidates));
      }
    }
    const float straightest = least(best);
    if (!(straightest < kMostKink)) return;
    const int pair = as_ints(straightest) & 255;
    work.up[hit] = above.hit[pair % kMostCandidates];
    work.down[hit] = below.hit[pair / kMostCandidates];
  }
};

/// The cleaner: only links that are returned count. They form chains, whose lowest hits start the tracklets.
struct StartHits {
  static constexpr const char* kName = "StartHits";
  Workspace work;

  HITWEAVE_FN void operator()(int hit) const {
    const int below = work.down[hit];
    if (below < 0 || work.up[below] == hit) return;
    int length = 1;
    for (int at = hit; work.down[work.up[at]] == at; at = work.up[at]) ++length;
    if (length >= kMinChainHits) work.seeds[atomic_add(work.counters->seeds, 1)] = {hit, length};
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
