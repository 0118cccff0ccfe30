#include "tpc/pipeline.hpp"

#include "compute/launch.hpp"
#include "compute/prefix_sums.hpp"
#include "tpc/kernels/fit_segments.hpp"
#include "tpc/kernels/follow.hpp"
#include "tpc/kernels/join.hpp"
#include "tpc/kernels/select.hpp"
#include "tpc/kernels/write_tracks.hpp"

namespace hitweave::tpc {
namespace {

template <int kWidth, class Kernel>
struct WithThreads : Kernel {
  static constexpr int kThreads = kWidth;
};

/// A row of a sector has a few hits in pp, and hundreds in Pb-Pb.
template <class Kernel>
void launch_for_lines(compute::Stream& stream, const Kernel& kernel, int lines) {
  constexpr int kCrowdedLine = 32;
  if constexpr (kTeamsMayBeWide) {
    if (kernel.work.input.n_hits / lines >= kCrowdedLine)
      return launch_teams(stream, WithThreads<128, Kernel>{kernel}, lines);
  }
  launch_teams(stream, WithThreads<16, Kernel>{kernel}, lines);
}

void build_grid(compute::Stream& stream, const Workspace& work) {
  launch_teams(stream, Reset{work}, work.input.n_events * kSectors);
  launch_items(stream, CheckHits{work}, &work.counters->inputs, work.input.n_hits);
  prefix_sums(stream, work.grid.lines);
  launch_items(stream, FillRows{work}, &work.counters->inputs, work.input.n_hits);
  launch_for_lines(stream, SortRows{work}, work.grid.lines.count);
}

void find_segments(compute::Stream& stream, const Workspace& work) {
  Counters* counts = work.counters;
  const int seeds = work.input.n_hits / kMinChainHits;
  launch_lanes(stream, Neighbours{work}, &counts->hits, work.input.n_hits);
  launch_lanes(stream, StartHits{work}, &counts->hits, work.input.n_hits);
  for (int round = 0; round < kRounds; ++round) {
    launch_items(stream, PickSeeds{work, round}, &counts->seeds, seeds);
    launch_lanes(stream, FitSeeds{work, round}, &counts->tracklets[round], seeds);
    for (int turn = 0; turn * work.model.rows_per_turn < work.model.n_rows; ++turn)
      launch_lanes(stream, Follow{work, round, turn}, &counts->walkers[round][turn], 2 * seeds);
    launch_teams(stream, ClaimHits{work, round}, &counts->tracklets[round], seeds);
  }
  launch_teams(stream, SelectSegments{work}, &counts->all_tracklets, seeds);
}

void merge_and_refit(compute::Stream& stream, const Workspace& work) {
  // Near ends are linked first, or a long segment would reach past a short one.
  constexpr float kLooperReach = 300;
  constexpr float kReaches[]{15, 60, 150, kLooperReach};
  Counters* counts = work.counters;
  const int segments = work.input.n_hits / kMinSegmentHits;
  launch_items(stream, OrderByLength{work.segments, &counts->segments}, &counts->segments.runs, segments);
  launch_lanes(stream, FitSegments{work}, &counts->segments.runs, segments);
  for (const float reach : kReaches) {
    prefix_sums(stream, work.ends.buckets);
    launch_items(stream, BucketEnds{work.ends}, &counts->ends, 2 * segments);
    launch_teams(stream, ProposeLinks{work, reach, reach == kLooperReach}, &counts->open_ends, 2 * segments);
    launch_items(stream, AcceptLinks{work.ends}, &counts->open_ends, 2 * segments);
  }
  launch_items(stream, JoinSegments{work}, &counts->ends, 2 * segments);

  const int tracks = work.input.n_hits / work.model.min_track_hits;
  launch_items(stream, OrderByLength{work.merged, &counts->tracks}, &counts->tracks.runs, tracks);
  launch_teams(stream, GatherPoints{work}, &counts->tracks.runs, tracks);
  launch_lanes(stream, Refit{work}, &counts->tracks.runs, tracks);
  prefix_sums(stream, work.track_rows);
  prefix_sums(stream, work.hit_rows);
  launch_for_lines(stream, NumberTracks{work}, work.track_rows.count);
}

}  // namespace

template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work, Phase phase) {
  if (phase == Phase::write) return launch_teams(stream, WriteTracks{work}, work.n_track_rows);
  build_grid(stream, work);
  find_segments(stream, work);
  merge_and_refit(stream, work);
}

template void run_pipeline<kThisTarget>(compute::Stream& stream, const Workspace& work, Phase phase);

}  // namespace hitweave::tpc
