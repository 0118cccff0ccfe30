#include "detectors/velo/tracks/find_tracks.hpp"
#include "detectors/velo/tracks/find_vertices.hpp"
#include "detectors/velo/tracks/write_results.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::velo::tracks {

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  launch_teams(queue, FindTracks{work}, events);
  launch_teams(queue, FindVertices{work}, events);
  prefix_sums(queue, work.track_rows);
  if (work.track_hit != nullptr) prefix_sums(queue, work.track_hit_rows);
  if (work.covariances.var_x != nullptr) prefix_sums(queue, work.covariance_rows);
  if (work.vertices.z != nullptr) prefix_sums(queue, work.vertex_rows);
  launch_teams(queue, WriteResults{work}, events);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::velo::tracks
