#include "pf/pipeline.hpp"

#include "compute/launch.hpp"
#include "compute/prefix_sums.hpp"
#include "pf/kernels/many_seeds.hpp"
#include "pf/kernels/members.hpp"
#include "pf/kernels/merge_depths.hpp"
#include "pf/kernels/one_seed.hpp"
#include "pf/kernels/rechits.hpp"
#include "pf/kernels/seeds.hpp"
#include "pf/kernels/summaries.hpp"
#include "pf/kernels/topo_clusters.hpp"
#include "pf/kernels/write_results.hpp"

namespace hitweave::pf {
namespace {

void find_clusters(compute::Stream& stream, const Workspace& work) {
  const int events = work.input.n_events;
  launch_teams(stream, PfRechits{work}, events);
  launch_teams(stream, Seeds{work}, events);
  launch_teams(stream, TopoClusters{work}, events);
  launch_teams(stream, Members{work}, events);
  launch_teams(stream, OneSeed{work}, events);
  launch_teams(stream, ManySeeds{work}, kTeamsPerEvent * events);
  if (work.model.merge_depths) {
    launch_teams(stream, Summaries<true>{work}, kTeamsPerEvent * events);
    launch_teams(stream, LinkDepths{work}, kTeamsPerEvent * events);
    launch_teams(stream, MergeDepths{work}, events);
  } else {
    launch_teams(stream, Summaries<false>{work}, kTeamsPerEvent * events);
  }
  launch_teams(stream, CountRows{work}, events);
  prefix_sums(stream, work.cluster_rows);
  prefix_sums(stream, work.fraction_rows);
}

void write_results(compute::Stream& stream, const Workspace& work) {
  launch_teams(stream, WriteClusters{work}, work.input.n_events);
  launch_teams(stream, WriteFractions{work}, kTeamsPerEvent * work.input.n_events);
}

}  // namespace

template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work, Phase phase) {
  (phase == Phase::find ? find_clusters : write_results)(stream, work);
}

template void run_pipeline<kThisTarget>(compute::Stream& stream, const Workspace& work, Phase phase);

}  // namespace hitweave::pf
