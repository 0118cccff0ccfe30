#include "ft/pipeline.hpp"

#include "compute/launch.hpp"
#include "compute/prefix_sums.hpp"
#include "ft/kernels/circle.hpp"
#include "ft/kernels/circle_seeds.hpp"
#include "ft/kernels/duplicates.hpp"
#include "ft/kernels/extend.hpp"
#include "ft/kernels/fit.hpp"
#include "ft/kernels/line_zox.hpp"
#include "ft/kernels/line_zoy.hpp"
#include "ft/kernels/match.hpp"
#include "ft/kernels/pick_hits.hpp"
#include "ft/kernels/prepare_fits.hpp"
#include "ft/kernels/rewrite.hpp"
#include "ft/kernels/select_tracks.hpp"
#include "ft/kernels/sort_hits.hpp"
#include "ft/kernels/write_tracks.hpp"

namespace hitweave::ft {

template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work) {
  const int events = work.input.n_events;
  const int outer_stations = 2 * events;

  launch_teams(stream, SortHits{work}, events);

  // Straight segments in FT12 and FT56.
  launch_teams(stream, LineZOX{work}, outer_stations);
  launch_teams(stream, Duplicates{work}, outer_stations);
  launch_teams(stream, Rewrite{work}, outer_stations);
  launch_teams(stream, LineZOY{work}, outer_stations);

  // Tracks with a segment on both sides of the dipole.
  launch_teams(stream, Match{work}, events);
  launch_teams(stream, CircleZOX{work}, events);
  launch_teams(stream, CircleZOY{work}, events);

  // Tracks with a segment on one side only, among the hits that are left.
  launch_teams(stream, CircleSeeds{work}, events);
  const GroupList seeded{work.seeded_events, &work.totals->seeded_events, events};
  launch_teams(stream, CircleZOX{work}, seeded);
  launch_teams(stream, CircleZOY{work}, seeded);
  launch_teams(stream, Extend{work}, seeded);

  // A first fit, a fresh choice of hits along it, and the final fit.
  launch_teams(stream, PrepareFits{work}, events);
  launch_lanes(stream, Fit{work, false}, &work.totals->fits, work.candidate_limit);
  launch_teams(stream, PickHits{work}, events);
  launch_lanes(stream, Fit{work, true}, &work.totals->fits, work.candidate_limit);

  launch_teams(stream, SelectTracks{work}, events);
  prefix_sums(stream, work.track_rows);
  prefix_sums(stream, work.track_hit_rows);
  launch_teams(stream, WriteTracks{work}, events);
}

template void run_pipeline<kThisTarget>(compute::Stream& stream, const Workspace& work);

}  // namespace hitweave::ft
