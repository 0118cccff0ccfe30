#include "stt/pipeline.hpp"

#include "compute/launch.hpp"
#include "compute/prefix_sums.hpp"
#include "stt/kernels/accept.hpp"
#include "stt/kernels/arcs.hpp"
#include "stt/kernels/bunches.hpp"
#include "stt/kernels/check_hits.hpp"
#include "stt/kernels/link_arcs.hpp"
#include "stt/kernels/order_arcs.hpp"
#include "stt/kernels/seeds.hpp"
#include "stt/kernels/segments.hpp"
#include "stt/kernels/sift.hpp"
#include "stt/kernels/triplets.hpp"
#include "stt/kernels/write_tracks.hpp"

namespace hitweave::stt {

template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work) {
  const int hits = work.input.n_hits;
  const int bunches = work.n_bunches;

  launch_teams(stream, Reset{work}, 1);
  if (work.input.measure == Measure::stream_time) {
    launch_teams(stream, CheckTiles{work}, work.input.n_tiles);
  } else {
    launch_teams(stream, CheckEvents{work}, bunches);
  }
  launch_teams(stream, Bunches{work}, bunches);

  // Each pass has its own pivot layers, and searches the hits that the earlier ones left.
  for (int pass = 0; pass < kPasses; ++pass) {
    PassCounts* counts = work.counts->pass + pass;
    Workspace own = work;
    own.seeds.counts = &counts->seeds;
    own.survivors.counts = &counts->survivors;
    launch_teams(stream, Triplets{own, pass}, bunches);
    launch_items(stream, Seeds{own, pass}, &counts->pivots, hits);
    launch_lanes(stream, Segments{own, pass}, &counts->seeds.total, own.seeds.room);
    launch_items(stream, Sift{own}, &counts->segments, own.seeds.room);
    launch_lanes(stream, Arcs{own, pass}, &counts->survivors.total, own.survivors.room);
    launch_teams(stream, Accept{own}, &counts->survivors.total, own.survivors.room);
  }

  // From arcs to tracks, in the order of their t0.
  const int most_arcs = hits / kMinArcHits;
  prefix_sums(stream, work.arc_rows);
  launch_items(stream, PlaceArcs{work}, &work.counts->arcs, most_arcs);
  launch_items(stream, OrderArcs{work}, &work.counts->arcs, most_arcs);
  launch_items(stream, LinkArcs{work}, &work.counts->arcs, most_arcs);
  launch_items(stream, JoinArcs{work}, &work.counts->arcs, most_arcs);

  launch_teams(stream, CountTracks{work}, bunches);
  prefix_sums(stream, work.track_rows);
  prefix_sums(stream, work.track_hit_rows);
  launch_teams(stream, WriteTracks{work}, bunches);
}

template void run_pipeline<kThisTarget>(compute::Stream& stream, const Workspace& work);

}  // namespace hitweave::stt
