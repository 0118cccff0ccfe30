#include "detectors/pf/kernels/many_seeds.hpp"
#include "detectors/pf/kernels/members.hpp"
#include "detectors/pf/kernels/merge_depths.hpp"
#include "detectors/pf/kernels/one_seed.hpp"
#include "detectors/pf/kernels/rechits.hpp"
#include "detectors/pf/kernels/seeds.hpp"
#include "detectors/pf/kernels/summaries.hpp"
#include "detectors/pf/kernels/topo_clusters.hpp"
#include "detectors/pf/kernels/write_results.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::pf {

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  launch_teams(queue, PfRechits{work}, events);
  launch_teams(queue, Seeds{work}, events);
  launch_teams(queue, TopoClusters{work}, events);
  launch_teams(queue, Members{work}, events);
  launch_teams(queue, OneSeed{work}, events);
  launch_teams(queue, ManySeeds{work}, kTeamsPerEvent * events);
  if (work.model.merge_depths) {
    launch_teams(queue, Summaries<true>{work}, kTeamsPerEvent * events);
    launch_teams(queue, LinkDepths{work}, kTeamsPerEvent * events);
    launch_teams(queue, MergeDepths{work}, events);
  } else {
    launch_teams(queue, Summaries<false>{work}, kTeamsPerEvent * events);
  }
  launch_teams(queue, CountRows{work}, events);
  prefix_sums(queue, work.cluster_rows);
  prefix_sums(queue, work.fraction_rows);
  if (work.clusters.energy != nullptr) launch_teams(queue, WriteClusters{work}, events);
  if (work.fractions.fraction != nullptr) launch_teams(queue, WriteFractions{work}, kTeamsPerEvent * events);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::pf
