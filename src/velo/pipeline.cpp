#include "velo/pipeline.hpp"

#include "compute/launch.hpp"
#include "compute/prefix_sums.hpp"
#include "velo/kernels/find_clusters.hpp"
#include "velo/kernels/positions.hpp"

namespace hitweave::velo {

template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work) {
  const int events = work.input.n_events;
  if (work.method == Method::exact) {
    launch_teams(stream, FindClusters<Method::exact>{work}, events);
  } else {
    launch_teams(stream, FindClusters<Method::mask>{work}, events);
  }
  prefix_sums(stream, work.cluster_rows);
  launch_teams(stream, Positions{work}, Positions::kParts * events);
}

template void run_pipeline<kThisTarget>(compute::Stream& stream, const Workspace& work);

}  // namespace hitweave::velo
