#include "detectors/tpc/kernels/check_hits.hpp"
#include "detectors/tpc/kernels/fit_segments.hpp"
#include "detectors/tpc/kernels/follow.hpp"
#include "detectors/tpc/kernels/join.hpp"
#include "detectors/tpc/kernels/select.hpp"
#include "detectors/tpc/kernels/write_tracks.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::tpc {
namespace {

template <int kWidth, class Kernel>
struct WithThreads : Kernel {
  static constexpr int kThreads = kWidth;
};

/// A row of a sector has a few hits in pp, and hundreds in Pb-Pb.
template <class Kernel>
void launch_for_lines(compute::Queue& queue, const Kernel& kernel, int lines) {
  constexpr int kCrowdedLine = 32;
  if constexpr (kTeamsMayBeWide) {
    if (kernel.work.input.n_hits / lines >= kCrowdedLine)
      return launch_teams(queue, WithThreads<128, Kernel>{kernel}, lines);
  }
  launch_teams(queue, WithThreads<16, Kernel>{kernel}, lines);
}

void check_hits(compute::Queue& queue, const Workspace& work) {
#if defined(HITWEAVE_HOST_KNOWS_COUNTS)
  if (queue.threads() != nullptr)
    return launch_teams(queue, CheckStretches{work}, (work.input.n_hits - 1) / CheckStretches::kStretch + 1);
#endif
  launch_items(queue, CheckHits{work}, &work.counters->inputs, work.input.n_hits);
}

void build_grid(compute::Queue& queue, const Workspace& work) {
  launch_teams(queue, Reset{work}, work.input.n_events * kSectors);
  check_hits(queue, work);
  prefix_sums(queue, work.grid.lines);
  launch_items(queue, FillRows{work}, &work.counters->inputs, work.input.n_hits);
  launch_for_lines(queue, SortRows{work}, work.grid.lines.count);
}

void find_segments(compute::Queue& queue, const Workspace& work) {
  Counters* counts = work.counters;
  const int seeds = work.input.n_hits / kMinChainHits;
  launch_lanes(queue, Neighbours{work}, &counts->hits, work.input.n_hits);
  launch_teams(queue, StartHits{work}, tiles_for(work.input.n_hits));
  for (int round = 0; round < kRounds; ++round) {
    launch_teams(queue, PickSeeds{work, round}, tiles_for(seeds));
    launch_lanes(queue, FitSeeds{work, round}, &counts->tracklets[round], seeds);
    for (int turn = 0; turn * work.model.rows_per_turn < work.model.n_rows; ++turn)
      launch_lanes(queue, Follow{work, round, turn}, &counts->walkers[round][turn], 2 * seeds);
    launch_teams(queue, ClaimHits{work, round, queue.threads() != nullptr}, &counts->tracklets[round], seeds);
  }
  launch_teams(queue, SelectSegments{work}, &counts->all_tracklets, seeds);
}

void order_by_length(compute::Queue& queue, const Runs& runs, RunCounts* counts, int limit) {
  launch_teams(queue, CountLengths{runs, counts}, tiles_for(limit));
  launch_items(queue, OrderByLength{runs, counts}, &counts->runs, limit);
}

void merge_and_refit(compute::Queue& queue, const Workspace& work) {
  // Near ends are linked first, or a long segment would reach past a short one.
  constexpr float kLooperReach = 300;
  constexpr float kReaches[]{15, 60, 150, kLooperReach};
  Counters* counts = work.counters;
  const int segments = work.input.n_hits / kMinSegmentHits;
  order_by_length(queue, work.segments, &counts->segments, segments);
  launch_lanes(queue, FitSegments{work}, &counts->segments.runs, segments);
  for (const float reach : kReaches) {
    prefix_sums(queue, work.ends.buckets);
    launch_items(queue, BucketEnds{work.ends}, &counts->ends, 2 * segments);
    launch_teams(queue, ProposeLinks{work, reach, reach == kLooperReach}, &counts->open_ends, 2 * segments);
    launch_items(queue, AcceptLinks{work.ends}, &counts->open_ends, 2 * segments);
  }
  launch_teams(queue, JoinSegments{work}, tiles_for(2 * segments));

  const int tracks = work.input.n_hits / work.model.min_track_hits;
  order_by_length(queue, work.merged, &counts->tracks, tracks);
  launch_teams(queue, GatherPoints{work}, &counts->tracks.runs, tracks);
  launch_lanes(queue, Refit{work}, &counts->tracks.runs, tracks);
  prefix_sums(queue, work.track_rows);
  prefix_sums(queue, work.hit_rows);
  launch_for_lines(queue, NumberTracks{work}, work.track_rows.count);
  launch_teams(queue, WriteTracks{work}, work.track_rows.total, tracks);
}

}  // namespace

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const SharedAmongThreads shared(queue);
  build_grid(queue, work);
  find_segments(queue, work);
  merge_and_refit(queue, work);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::tpc
