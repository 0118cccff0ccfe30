#include "detectors/velo/kernels/find_clusters.hpp"
#include "detectors/velo/kernels/positions.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::velo {

namespace {

/// A warp spends the least on an event. Where events are too few to fill a GPU with warps, a block is done sooner.
template <Method kMethod>
void find_clusters(compute::Queue& queue, const Workspace& work) {
  constexpr int kFewEvents = 1024;
  if constexpr (kTeamsMayBeWide) {
    if (work.input.n_events < kFewEvents)
      return launch_teams(queue, FindClusters<kMethod, 128>{work}, work.input.n_events);
  }
  launch_teams(queue, FindClusters<kMethod, 32>{work}, work.input.n_events);
}

}  // namespace

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  const bool has_clusters = work.clusters.size != nullptr;
  const bool has_positions = work.positions.module != nullptr;
  if (work.stages != Stages::writing) {
    work.method == Method::exact ? find_clusters<Method::exact>(queue, work) : find_clusters<Method::mask>(queue, work);
    if (has_clusters) prefix_sums(queue, work.cluster_rows);
    if (has_positions) prefix_sums(queue, work.position_rows);
  }
  if (work.stages != Stages::counting && (has_clusters || has_positions))
    launch_teams(queue, Positions{work}, Positions::kParts * events);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::velo
