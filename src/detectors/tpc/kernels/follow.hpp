#pragma once

// Tracklet construction. A *walker* is one end of a tracklet that is being followed. Walkers advance a few rows in each
// turn, and those that go on are packed into full lanes again.

#include "detectors/tpc/kernels/grid.hpp"
#include "detectors/tpc/kernels/walker.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

struct Follow {
  static constexpr const char* kName = "Follow";
  static constexpr float kMostMiss = 2;         // cm, however little the tracklet knows
  static constexpr float kMostOverhang = 1.5F;  // cm beyond a row's end, where clusters can still be
  Workspace work;
  int round, turn;

  /// The hit with the least chi2 within the gate, or -1.
  [[nodiscard]] HITWEAVE_FN Ints nearest(const Walkers& walker, Ints line, const Expectation& expected,
                                         Mask searching) const {
    const Grid& grid = work.grid;
    const float gate = work.model.follow_gate;
    const Floats least_weight = gate / square(kMostMiss);
    const Floats weight_z = max(expected.weight_z, least_weight);
    const Floats reach = select(searching, sqrt(gate / weight_z), Floats(0.0F));
    const Floats height = select(searching, walker.z - walker.z_origin, Floats(0.0F));
    const HitRange range = hits_between(grid, line, height - reach, height + reach);
    PerLane<int> begins;
    PerLane<int> ends;
    PerLane<float> ys;
    PerLane<float> zs;
    PerLane<float> weights_y;
    PerLane<float> weights_z;
    PerLane<float> scores;
    begins.set(range.begin);
    ends.set(range.end);
    ys.set(walker.y);
    zs.set(walker.z);
    weights_y.set(max(expected.weight_y, least_weight));
    weights_z.set(weight_z);
    scores.set(Floats(gate));
    for (int lane = 0; lane < kLanes; ++lane) prefetch_row(begins[lane], grid.x, grid.y, grid.z);
    for_each_lane(searching && range.begin < range.end, [&](int lane) {
      Floats best = gate;
      for (int i = begins[lane]; i < ends[lane]; i += kLanes) {
        const Floats chi2 = fused(square(load(grid.y + i) - ys[lane]), Floats(weights_y[lane]),
                                  square(load(grid.z + i) - zs[lane]) * weights_z[lane]);
        best = select(count_from(i) < ends[lane], min(best, tagged(chi2, count_from(i - begins[lane]))), best);
      }
      scores[lane] = smallest(best);
    });
    return select(scores.get() < gate, range.begin + (as_ints(scores.get()) & 255), Ints(-1));
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    const Model& model = work.model;
    Walkers walker = dequeue(work, turn, items);
    const Ints step = (walker.half & 1) * 2 - 1;
    PerLane<int> halves;
    halves.set(walker.half);

    for (int i = 0; i < model.rows_per_turn && any(live); ++i) {
      const Mask was_live = live;
      live = live && walker.row + step >= 0 && walker.row + step < model.n_rows;
      const Ints row = select(live, walker.row + step, Ints(0));
      const Ints line = select(live, walker.line + step, Ints(0));
      const Expectation expected = walk_to(model, gather(model.row_x, row) + walker.x_shift, row, walker, live);
      live = live && abs(walker.y) < gather(model.half_width, row) + kMostOverhang;

      const Ints hit = nearest(walker, line, expected, live);
      const Mask takes = hit >= 0;
      const Floats chi2 = take_hit(work.grid, max(hit, Ints(0)), takes, expected, walker);
      walker.merit += select(takes, max(1.0F - chi2 * (1 / model.follow_gate), Floats(0.0F)), Floats(0.0F));
      walker.misses = select(takes, Ints(0), walker.misses + 1 - masked(line, live));
      walker.row = select(live, row, walker.row);
      walker.line = line;

      PerLane<int> rows;
      PerLane<int> places;
      rows.set(walker.row);
      places.set(select(takes, hit - gather(work.grid.lines.starts, line), Ints(kNoHit)));
      for_each_lane(live, [&](int lane) {
        listed_hit(work, halves[lane] / 2, rows[lane]) = static_cast<std::uint16_t>(places[lane]);
      });
      live = live && !(walker.misses > model.max_missed_rows);
      for_each_lane(was_live && !live, [&](int lane) {
        Tracklet& tracklet = work.tracklets[halves[lane] / 2];
        tracklet.last_row[halves[lane] % 2] = rows[lane];
        tracklet.merit[halves[lane] % 2] = lane_of(walker.merit, lane);
      });
    }
    enqueue(work, round, turn + 1, walker, live);
  }

  /// 1 for a masked row, which does not count as a missing hit.
  [[nodiscard]] HITWEAVE_FN Ints masked(Ints line, Mask live) const {
    if (work.model.is_masked == nullptr) return 0;
    PerLane<int> flags;
    flags.set(Ints(0));
    for_each_lane(live, [&](int lane) { flags[lane] = work.model.is_masked[lane_of(line, lane) % kLinesPerEvent]; });
    return flags.get();
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
