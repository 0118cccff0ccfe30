#include "detectors/velo/kernels/find_clusters.hpp"
#include "detectors/velo/kernels/positions.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::velo {

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  if (work.method == Method::exact) {
    launch_teams(queue, FindClusters<Method::exact>{work}, events);
  } else {
    launch_teams(queue, FindClusters<Method::mask>{work}, events);
  }
  const bool has_clusters = work.clusters.size != nullptr;
  const bool has_positions = work.positions.module != nullptr;
  if (has_clusters) prefix_sums(queue, work.cluster_rows);
  if (has_positions) prefix_sums(queue, work.position_rows);
  if (has_clusters || has_positions) launch_teams(queue, Positions{work}, Positions::kParts * events);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::velo
