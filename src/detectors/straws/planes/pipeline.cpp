#include "detectors/straws/planes/kernels/find_roads.hpp"
#include "detectors/straws/planes/kernels/fit_roads.hpp"
#include "detectors/straws/planes/kernels/residuals.hpp"
#include "detectors/straws/planes/kernels/select_tracks.hpp"
#include "detectors/straws/planes/kernels/sort_hits.hpp"
#include "detectors/straws/planes/kernels/write_tracks.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::straws::planes {

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  launch_teams(queue, SortHits{{work}}, events);

  // Each pass has its own basis, and searches the events in which the earlier ones left enough hits.
  for (int pass = 0; pass < work.n_passes; ++pass) {
    const auto in_open_events = [&](const auto& kernel) {
      if (pass == 0) return launch_teams(queue, kernel, events);
      launch_teams(queue, kernel, GroupList{work.open_events[pass % 2], &work.counts->pass[pass].events, events});
    };
    in_open_events(FindRoads{work, pass});
    launch_lanes(queue, FitRoads{work, pass}, &work.counts->pass[pass].roads, work.road_limit);
    in_open_events(SelectTracks{work, pass});
  }

  prefix_sums(queue, work.track_rows);
  prefix_sums(queue, work.track_hit_rows);
  launch_teams(queue, WriteTracks{work}, events);
  if (!work.residuals.is_needed) return;
  launch_teams(queue, ListCrossings{work}, events);
  write_residuals(queue, work.residuals);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::straws::planes
