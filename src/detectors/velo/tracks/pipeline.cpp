#include "detectors/velo/tracks/find_tracks.hpp"
#include "detectors/velo/tracks/find_vertices.hpp"
#include "detectors/velo/tracks/fit_tracks.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::velo::tracks {

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  launch_teams(queue, FindTracks{work}, events);
  prefix_sums(queue, work.track_rows);
  if (work.track_hit != nullptr) prefix_sums(queue, work.track_hit_rows);
  if (work.covariances.var_x != nullptr) prefix_sums(queue, work.covariance_rows);
  launch_teams(queue, FitTracks{work}, events);
  launch_teams(queue, FindVertices{work}, events);
  if (work.vertices.z == nullptr) return;
  prefix_sums(queue, work.vertex_rows);
  launch_teams(queue, WriteVertices{work}, events);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::velo::tracks
