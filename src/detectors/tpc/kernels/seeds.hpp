#pragma once

// Chains become tracklets in rounds, the longest first. Most later ones lie on tracks that are known by then.

#include "detectors/tpc/kernels/neighbours.hpp"
#include "detectors/tpc/kernels/tiles.hpp"
#include "detectors/tpc/kernels/walker.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kSeedHits = 7;

/// A track has one chain in the even rows and one in the odd, and the first round needs only one of them.
HITWEAVE_FN int round_of(int length, const RowSteps& row) {
  constexpr int kLongChainHits = 10;
  constexpr int kSureChainHits = 6;  // chance makes few that are as long
  if (length >= kLongChainHits && row.is_odd == 0) return 0;
  return length >= kSureChainHits ? 1 : 2;
}

HITWEAVE_FN int first_tracklet(const Counters& counters, int round) {
  int first = 0;
  for (int earlier = 0; earlier < round; ++earlier) first += counters.tracklets[earlier];
  return first;
}

struct PickSeeds {
  static constexpr const char* kName = "PickSeeds";
  static constexpr int kThreads = 256;
  struct Shared {
    int starts[kTile], picked[kTile];
    int first;
  };
  Workspace work;
  int round;

  /// The hit at which a chain's seed begins, or -1 if it gives none in this round.
  [[nodiscard]] HITWEAVE_FN int start_of(const Seed& chain) const {
    if (round_of(chain.length, work.model.row_steps[work.grid.line[chain.hit] % kLinesPerEvent]) != round) return -1;

    // The middle of a chain is its purest part.
    const int skipped = (chain.length - min(chain.length, kSeedHits)) / 2;
    int start = chain.hit;
    int claimed = 0;
    for (int i = 0, at = chain.hit; i < (round == 0 ? skipped + 1 : chain.length); ++i, at = work.up[at]) {
      if (i == skipped) start = at;
      claimed += round > 0 && work.claims[at] != 0 ? 1 : 0;
    }
    constexpr float kKnownShare = 0.75F;  // of its hits; such a chain lies on a track of an earlier round
    return to_float(claimed) >= kKnownShare * to_float(chain.length) ? -1 : start;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int tile) const {
    const Seed* chains = work.seeds + tile * kTile;
    const int count = items_in_tile(tile, work.counters->seeds);
    team.for_each(count, [&](int i) { shared.starts[i] = start_of(chains[i]); });
    const int picked = team.compact(
        count, [&](int i) { return shared.starts[i] >= 0; }, [&](int i, int place) { shared.picked[place] = i; });
    if (picked == 0) return;

    team.once([&] {
      Counters& counters = *work.counters;
      shared.first = first_tracklet(counters, round) + among_threads::atomic_add(counters.tracklets[round], picked);
      among_threads::atomic_add(counters.all_tracklets, picked);
    });
    team.for_each(picked, [&](int place) {
      const int i = shared.picked[place];
      work.tracklets[shared.first + place] = {shared.starts[i], min(chains[i].length, kSeedHits), {1, 0}, {0, 0}};
    });
  }
};

/// Fits the seed, and sends one walker inward and one outward from its last hit.
struct FitSeeds {
  static constexpr const char* kName = "FitSeeds";
  static constexpr float kGatePerHit = 5;  // chi2 in y and z together
  static constexpr float kLeastLeverCm = 0.5F;

  /// The variances that a seed starts from, which are wide against its first hits.
  static constexpr float kPlaceVariance = 1;  // cm^2
  static constexpr float kSinPhiVariance = 0.1F;
  static constexpr float kTanDipVariance = 1;
  static constexpr float kUsualCurvature = 0.008F;  // per cm: 0.2 GeV/c in 0.5 T
  static constexpr float kCurvatureWithoutField = 0.002F;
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
    const Floats dx = max(gather(grid.x, third) - walker.x, Floats(kLeastLeverCm));
    const Floats dy = gather(grid.y, third) - walker.y;
    const Floats chord = sqrt(square(dx) + square(dy));
    const Floats zero = 0.0F;
    walker.sin_phi = clamp(dy / chord, -kMaxSinPhi, kMaxSinPhi);
    walker.tan_dip = (gather(grid.z, third) - walker.z) / chord;
    walker.bend =
        physics::diagonal<3, Floats>({{kPlaceVariance, kSinPhiVariance,
                                       square(work.model.bending == 0 ? kCurvatureWithoutField : kUsualCurvature)}});
    walker.dip = physics::diagonal<2, Floats>({{kPlaceVariance, kTanDipVariance}});
    walker.z_origin = origins.get();
    walker.row = rows.get();

    Floats chi2 = zero;
    for (int i = 0; i < kSeedHits; ++i) {
      const Mask has_more = lengths.get() > i;
      if (!any(has_more)) break;
      if (i > 0) {
        const Ints line = gather(grid.line, hit);
        hit = select(has_more, gather(work.up, hit), hit);
        walker.row += gather(grid.line, hit) - line;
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
    for (Floats& entry : walker.bend.lower) entry += entry;
    for (Floats& entry : walker.dip.lower) entry += entry;
    enqueue(work, round, 0, walker, live);
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
