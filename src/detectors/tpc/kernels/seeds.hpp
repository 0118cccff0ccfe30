#pragma once

// Chains become tracklets in rounds, the longest first. Most later ones lie on tracks that are known by then.

#include "detectors/tpc/kernels/neighbours.hpp"
#include "detectors/tpc/kernels/walker.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kSeedHits = 7;

/// A track has one chain in the even rows and one in the odd, and the first round needs only one of them.
HITWEAVE_FN int round_of(int length, int row) {
  if (length >= 10 && row % 2 == 0) return 0;
  return length >= 6 ? 1 : 2;
}

HITWEAVE_FN int first_tracklet(const Counters& counters, int round) {
  int first = 0;
  for (int earlier = 0; earlier < round; ++earlier) first += counters.tracklets[earlier];
  return first;
}

struct PickSeeds {
  static constexpr const char* kName = "PickSeeds";
  Workspace work;
  int round;

  HITWEAVE_FN void operator()(int index) const {
    const Seed seed = work.seeds[index];
    if (round_of(seed.length, work.grid.line[seed.hit] % kMaxRows) != round) return;
    // The middle of a chain is its purest part.
    const int length = min(seed.length, kSeedHits);
    int start = seed.hit;
    int claimed = 0;
    for (int i = 0, at = seed.hit; i < seed.length; ++i, at = work.up[at]) {
      if (i == (seed.length - length) / 2) start = at;
      claimed += work.claims[at] != 0 ? 1 : 0;
    }
    if (4 * claimed >= 3 * seed.length) return;
    const int tracklet = first_tracklet(*work.counters, round) + atomic_add(work.counters->tracklets[round], 1);
    atomic_add(work.counters->all_tracklets, 1);
    work.tracklets[tracklet] = {start, length, {1, 0}, {0, 0}};
  }
};

/// Fits the seed, and sends one walker inward and one outward from its last hit.
struct FitSeeds {
  static constexpr const char* kName = "FitSeeds";
  static constexpr float kGatePerHit = 5;
  Workspace work;
  int round;

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    const Grid& grid = work.grid;
    const Ints tracklets = items + first_tracklet(*work.counters, round);
    PerLane<int> starts;
    PerLane<int> lengths;
    PerLane<int> rows;
    PerLane<float> origins;
    for (int lane = 0; lane < kLanes; ++lane) {
      const Tracklet& tracklet = work.tracklets[first_lane(tracklets) + min(lane, count_true(live) - 1)];
      starts[lane] = tracklet.start;
      lengths[lane] = tracklet.seed_hits;
      rows[lane] = grid.line[tracklet.start] % kMaxRows;
      origins[lane] = z_origin_of(grid.line[tracklet.start]);
    }

    Ints hit = starts.get();
    const Ints third = gather(work.up, gather(work.up, hit));
    Walkers walker{};
    walker.x = gather(grid.x, hit);
    walker.y = gather(grid.y, hit);
    walker.z = gather(grid.z, hit);
    const Floats dx = max(gather(grid.x, third) - walker.x, Floats(0.5F));
    const Floats dy = gather(grid.y, third) - walker.y;
    const Floats chord = sqrt(square(dx) + square(dy));
    const Floats zero = 0.0F;
    walker.sin_phi = clamp(dy / chord, -kMaxSinPhi, kMaxSinPhi);
    walker.tan_dip = (gather(grid.z, third) - walker.z) / chord;
    walker.bend = {1.0F, zero, 0.1F, zero, zero, square(work.model.bending == 0 ? 0.002F : 0.008F)};
    walker.dip = {1.0F, zero, 1.0F};
    walker.z_origin = origins.get();
    walker.row = rows.get();

    Floats chi2 = zero;
    for (int i = 0; i < kSeedHits; ++i) {
      const Mask has_more = lengths.get() > i;
      if (!any(has_more)) break;
      if (i > 0) {
        hit = select(has_more, gather(work.up, hit), hit);
        walker.row += select(has_more, Ints(kRowStep), Ints(0));
      }
      Walkers next = walker;
      Mask can_go_on = true;
      const Expectation expected = walk_to(work.model, gather(grid.x, hit), walker.row, next, can_go_on);
      chi2 += select(has_more, take_hit(grid, hit, true, expected, next), zero);
      live = live && (can_go_on || !has_more);
      for_each_walker_member([&](auto& old, auto now) { old = select(has_more, now, old); }, walker, next);
    }
    live = live && chi2 < kGatePerHit * to_float(lengths.get() - 1);
    walker.x_shift = walker.x - gather(work.model.row_x, walker.row);
    walker.line = gather(grid.line, hit);

    walker.half = tracklets * 2 + 1;
    enqueue(work, round, 0, walker, live);
    // The inward half meets the seed's hits again, and they must not count twice.
    walker.half = tracklets * 2;
    walker.row += 1;
    walker.line += 1;
    BendErrors<Floats>& bend = walker.bend;
    bend = {2.0F * bend.dd, 2.0F * bend.da, 2.0F * bend.aa, 2.0F * bend.dk, 2.0F * bend.ak, 2.0F * bend.kk};
    walker.dip = {2.0F * walker.dip.zz, 2.0F * walker.dip.zt, 2.0F * walker.dip.tt};
    enqueue(work, round, 0, walker, live);
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
