#include "detectors/panda/v0s/fit_pairs.hpp"
#include "detectors/panda/v0s/pairs.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::panda::v0s {

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const Collisions& collisions = work.collisions;
  launch_teams(queue, Reset{work}, (work.n_events - 1) / Reset::kTile + 1);
  launch_items(queue, ListPairs{work}, collisions.count, collisions.limit);
  launch_lanes(queue, FitPairs<kForward>{work}, work.counts->of_kind + kForward, work.pair_limit);
  launch_lanes(queue, FitPairs<kMixed>{work}, work.counts->of_kind + kMixed, work.pair_limit);
  launch_lanes(queue, FitPairs<kCentral>{work}, work.counts->of_kind + kCentral, work.pair_limit);
  launch_items(queue, CountVertices{work}, collisions.count, collisions.limit);
  prefix_sums(queue, work.rows);
  launch_items(queue, WriteVertices{work}, collisions.count, collisions.limit);
  if (work.is_of_stream) launch_teams(queue, CloseStream{work}, 1);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::panda::v0s
