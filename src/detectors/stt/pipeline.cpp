#include "detectors/stt/kernels/accept.hpp"
#include "detectors/stt/kernels/arcs.hpp"
#include "detectors/stt/kernels/bunches.hpp"
#include "detectors/stt/kernels/check_hits.hpp"
#include "detectors/stt/kernels/link_arcs.hpp"
#include "detectors/stt/kernels/loose_seeds.hpp"
#include "detectors/stt/kernels/order_arcs.hpp"
#include "detectors/stt/kernels/refit.hpp"
#include "detectors/stt/kernels/residuals.hpp"
#include "detectors/stt/kernels/seeds.hpp"
#include "detectors/stt/kernels/segments.hpp"
#include "detectors/stt/kernels/sift.hpp"
#include "detectors/stt/kernels/triplets.hpp"
#include "detectors/stt/kernels/write_tracks.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::stt {

namespace {

void refit(compute::Queue& queue, const Refit& kernel, const int* count, int limit) {
  sort_by_size(queue, {limit, kernel.work.fit_order, nullptr}, count, SizeOfFit{kernel});
  launch_lanes(queue, kernel, count, limit);
}

}  // namespace

template <compute::Target kTarget>
void launch_phase(compute::Queue& queue, const Workspace& work, straws::Phase phase, int pass) {
  const int hits = work.input.n_hits;
  const int bunches = work.n_bunches;
  const int most_arcs = hits / kMinArcHits;
  switch (phase) {
    case straws::Phase::reset:
      return launch_teams(queue, straws::Reset<Counts>{work.counts, work}, 1);

    case straws::Phase::index:
      return launch_teams(queue, Bunches{work}, bunches);

    // Each pass has its own pivot layers, and searches the hits that the earlier ones left.
    case straws::Phase::search: {
      PassCounts* counts = work.counts->pass + pass;
      Workspace own = work;
      own.seeds.count = &counts->seeds;
      own.survivors.count = &counts->survivors;
      launch_teams(queue, Triplets{own, pass}, bunches);
      if (pass == kLoosePass) {
        launch_items(queue, LooseSeeds{own, pass}, &counts->pivots, hits);
      } else {
        launch_items(queue, Seeds{own, pass}, &counts->pivots, hits);
      }
      launch_over(queue, Segments{own, pass}, own.seeds);
      launch_items(queue, Sift{own}, &counts->segments, own.seeds.room);
      launch_over(queue, Arcs{own, pass}, own.survivors);
      return launch_teams(queue, Accept{own}, &counts->survivors, own.survivors.room);
    }

    // From arcs to tracks, in the order of their t0.
    case straws::Phase::finish:
      launch_teams(queue, straws::ClearMarks{work.arc_marks}, 1);
      refit(queue, {work, false}, &work.counts->arcs, most_arcs);
      refit(queue, {work, true}, &work.counts->further_fits, (kHypotheses - 1) * most_arcs);
      straws::order_marks(queue, work, work.arc_marks);
      launch_items(queue, LinkArcs{work}, &work.counts->arcs, most_arcs);
      launch_items(queue, FindRoots{work}, &work.counts->arcs, most_arcs);
      return launch_items(queue, JoinArcs{work}, &work.counts->arcs, most_arcs);

    case straws::Phase::write:
      straws::place_tracks(queue, work, work.reported, work.rows);
      launch_teams(queue, straws::CountGivenUp{work}, bunches);
      launch_teams(queue, WriteTracks{work}, bunches);
      if (!work.residuals.is_needed) return;
      launch_items(queue, PlaceArcs{work}, work.reported.of_bunch.total, work.reported.limit);
      launch_lanes(queue, ArcResiduals{work}, &work.counts->arcs, most_arcs);
      return straws::write_residuals(queue, work.residuals);
  }
}

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  launch_phase<kTarget>(queue, work, straws::Phase::reset);
  if (work.input.measure == Measure::stream_time) {
    launch_teams(queue, straws::CheckTiles{work}, work.input.n_tiles);
  } else {
    launch_teams(queue, CheckEvents{work}, work.n_bunches);
  }
  launch_phase<kTarget>(queue, work, straws::Phase::index);
  for (int pass = 0; pass < work.n_passes; ++pass) {
    launch_phase<kTarget>(queue, work, straws::Phase::search, pass);
  }
  launch_phase<kTarget>(queue, work, straws::Phase::finish);
  launch_phase<kTarget>(queue, work, straws::Phase::write);
}

template void launch_phase<kThisTarget>(compute::Queue& queue, const Workspace& work, straws::Phase phase, int pass);
template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::stt
