#pragma once

// The cellular automaton: each hit picks the pair two rows below and above with which it is straightest.

#include "detectors/tpc/kernels/grid.hpp"
#include "detectors/tpc/kernels/tiles.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

struct Neighbours {
  static constexpr const char* kName = "Neighbours";
  static constexpr int kMostCandidates = 16;
  static constexpr float kWindowY = 3;            // cm beside the line from the beam; slow tracks bend that far
  static constexpr float kMostSlopeZ = 2.5F;      // dz/dx; steeper tracks cross too few rows
  static constexpr float kMostKink = 1.0F;        // squared change of slope, in inner rows
  static constexpr float kWeightZ = 0.70710678F;  // z is measured less well than y, and counts half
  static constexpr float kNoSlope = 1e3F;
  Workspace work;

  /// A hit for each lane, and the slopes of the line to it. A lane that has none has a slope that nothing matches.
  struct Candidate {
    Floats slope_y, slope_z;
    Ints hit;
  };

  /// Shows each lane its first candidates in the row `step` further on. The window follows the line from the beam axis
  /// in y, but assumes no vertex in z.
  template <class Visit>
  HITWEAVE_FN void for_candidates(int line, int step, Mask wanted, Floats y, Floats z, Visit visit) const {
    constexpr int kRun = 31;
    const Grid& grid = work.grid;
    const float x = work.model.row_x[line % kMaxRows];
    const float dx = work.model.row_x[line % kMaxRows + step] - x;
    const float per_dx = 1 / dx;
    const Floats centre_dy = y * dx / x;
    const float reach = kMostSlopeZ * abs(dx);
    const Floats height = z - z_origin_of(line);
    const HitRange range = hits_between(grid, line + step, height - reach, height + reach);

    // The lanes are neighbours in z, so they look at the same hits, and each notes with a bit those in its window.
    const int begin = lane_of(range.begin, first_true(wanted));
    const int end = begin + truncate(largest(select(wanted, to_float(range.end - begin), Floats(0.0F))));
    Ints room = select(wanted, Ints(kMostCandidates), Ints(0));
    for (int first = begin; first < end && any(room > 0); first += kRun) {
      const int length = min(kRun, end - first);
      Ints near = 0;
      for (int i = 0; i < length; ++i) {
        const Mask is_near = abs(grid.y[first + i] - y - centre_dy) < kWindowY && abs(grid.z[first + i] - z) < reach;
        near = select(is_near, near | 1 << i, near);
      }
      for (; any(near > 0 && room > 0); near = near & (near - 1)) {
        const Ints i = lowest_bits(near);
        const Ints hit = i + first;
        const Mask counts = near > 0 && room > 0 && hit >= range.begin && hit < range.end;
        if (!any(counts)) continue;
        room = select(counts, room - 1, room);
        const Floats slope_y = (look_up(grid.y + first, length, i) - y) * per_dx;
        visit(Candidate{select(counts, slope_y, Floats(kNoSlope * to_float(step))),
                        (look_up(grid.z + first, length, i) - z) * (kWeightZ * per_dx), hit});
      }
    }
  }

  HITWEAVE_FN void link(int line, const RowSteps& steps, Mask wanted, Floats y, Floats z, Ints& up, Ints& down) const {
    Candidate above[kMostCandidates * kLanes];
    int count = 0;
    for_candidates(line, steps.up, wanted, y, z, [&](const Candidate& upper) { above[count++] = upper; });
    if (count == 0) return;
    Floats least_kink = kMostKink;
    for_candidates(line, -steps.down, wanted, y, z, [&](const Candidate& lower) {
      for (int i = 0; i < count; ++i) {
        const Floats kink = sum_of_squares(above[i].slope_y - lower.slope_y, above[i].slope_z - lower.slope_z);
        const Mask is_straighter = kink < least_kink;
        least_kink = min(kink, least_kink);
        up = select(is_straighter, above[i].hit, up);
        down = select(is_straighter, lower.hit, down);
      }
    });
  }

  HITWEAVE_FN void operator()(Ints hits, Mask live) const {
    const int first = first_lane(hits);
    const Ints lines = load(work.grid.line + first);
    const Floats y = select(live, load(work.grid.y + first), Floats(kVoidY));
    const Floats z = select(live, load(work.grid.z + first), Floats(0.0F));
    Ints up = -1;
    Ints down = -1;
    for (Mask left = y < kVoidY; any(left);) {
      const int line = lane_of(lines, first_true(left));
      const RowSteps steps = work.model.row_steps[line % kLinesPerEvent];
      const bool is_flooded = (work.events.status[line / kLinesPerEvent] & status::kTooManyHits) != 0;
      if (steps.down > 0 && steps.up > 0 && !is_flooded) link(line, steps, left && lines == line, y, z, up, down);
      left = left && lines > line;
    }
    store(work.up + first, up);
    store(work.down + first, down);
    store(work.track_at + first, Ints(-1));
    for_each_lane(live, [&](int lane) { work.claims[first + lane] = 0; });
  }
};

/// Keeps only the links that both their hits have chosen. They form chains, whose lowest hits start the tracklets.
struct StartHits {
  static constexpr const char* kName = "StartHits";
  static constexpr int kThreads = 256;
  struct Shared {
    int starts[kTile + kWidestLanes], tops[kTile + kWidestLanes];
    int first_seed;
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int tile) const {
    const int count = items_in_tile(tile, work.counters->hits);
    const int chains = team.pack(count, kTile, [&](Ints items, auto keep) {
      const Ints hits = items + tile * kTile;
      const Ints below = load_within(work.down + tile * kTile, count, items);
      Mask is_long = below >= 0 && !(gather(work.up, max(below, Ints(0))) == hits);
      Ints top = hits;
      for (int length = 1; length < kMinChainHits && any(is_long); ++length) {
        const Ints next = max(gather(work.up, select(is_long, top, Ints(0))), Ints(0));
        is_long = is_long && gather(work.down, next) == top;
        top = next;
      }
      const Packer append = keep(is_long);
      append(shared.starts, hits);
      append(shared.tops, top);
    });
    if (chains == 0) return;

    team.once([&] { shared.first_seed = among_threads::atomic_add(work.counters->seeds, chains); });
    team.for_each(chains, [&](int i) {
      int length = kMinChainHits;
      for (int at = shared.tops[i]; work.down[work.up[at]] == at; at = work.up[at]) ++length;
      work.seeds[shared.first_seed + i] = {shared.starts[i], length};
    });
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
