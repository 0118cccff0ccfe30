#include "detectors/ft/kernels/circle.hpp"
#include "detectors/ft/kernels/circle_seeds.hpp"
#include "detectors/ft/kernels/duplicates.hpp"
#include "detectors/ft/kernels/extend.hpp"
#include "detectors/ft/kernels/fit.hpp"
#include "detectors/ft/kernels/line_zox.hpp"
#include "detectors/ft/kernels/line_zoy.hpp"
#include "detectors/ft/kernels/match.hpp"
#include "detectors/ft/kernels/pick_hits.hpp"
#include "detectors/ft/kernels/prepare_fits.hpp"
#include "detectors/ft/kernels/residuals.hpp"
#include "detectors/ft/kernels/rewrite.hpp"
#include "detectors/ft/kernels/select_tracks.hpp"
#include "detectors/ft/kernels/sort_hits.hpp"
#include "detectors/ft/kernels/write_tracks.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::ft {

template <compute::Target kTarget>
void launch_fit(compute::Queue& queue, const Tracker& work, bool is_final, const int* count, int limit) {
  if (is_final && work.fit_errors != nullptr) return launch_lanes(queue, Fit<true>{work, is_final}, count, limit);
  launch_lanes(queue, Fit<false>{work, is_final}, count, limit);
}

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  const int outer_stations = 2 * events;

  launch_teams(queue, SortHits{{work}}, events);

  // Straight segments in FT12 and FT56.
  launch_teams(queue, LineZOX{work}, outer_stations);
  launch_teams(queue, Duplicates{work}, outer_stations);
  launch_teams(queue, Rewrite{work}, outer_stations);
  launch_teams(queue, LineZOY{work}, outer_stations);

  // Tracks with a segment on both sides of the dipole.
  launch_teams(queue, Match{work}, events);
  launch_teams(queue, CircleZOX{work}, events);
  launch_teams(queue, CircleZOY{work}, events);

  // Tracks with a segment on one side only, among the hits that are left.
  launch_teams(queue, CircleSeeds{work}, events);
  const GroupList seeded{work.seeded_events, &work.totals->seeded_events, events};
  launch_teams(queue, CircleZOX{work}, seeded);
  launch_teams(queue, CircleZOY{work}, seeded);
  launch_teams(queue, Extend{work}, seeded);

  // A first fit, a fresh choice of hits along it, and the final fit.
  launch_teams(queue, PrepareFits{work}, events);
  launch_fit<kTarget>(queue, work, false, &work.totals->fits, work.candidate_limit);
  launch_teams(queue, PickHits{work}, events);
  launch_fit<kTarget>(queue, work, true, &work.totals->fits, work.candidate_limit);

  launch_teams(queue, SelectTracks{work}, events);
  prefix_sums(queue, work.track_rows);
  prefix_sums(queue, work.track_hit_rows);
  launch_teams(queue, WriteTracks{work}, events);
  if (!work.residuals.is_needed) return;
  launch_teams(queue, EventResiduals{work}, events);
  straws::write_residuals(queue, work.residuals);
}

template void launch_fit<kThisTarget>(compute::Queue& queue, const Tracker& work, bool is_final, const int* count,
                                      int limit);
template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::ft
