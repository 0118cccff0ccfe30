#include "detectors/pf/kernels/members.hpp"
#include "detectors/pf/kernels/merge_depths.hpp"
#include "detectors/pf/kernels/rechits.hpp"
#include "detectors/pf/kernels/seeds.hpp"
#include "detectors/pf/kernels/share_energy.hpp"
#include "detectors/pf/kernels/summaries.hpp"
#include "detectors/pf/kernels/topo_clusters.hpp"
#include "detectors/pf/kernels/write_results.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::pf {

namespace {

/// Where events are too few to fill a GPU, more and wider teams are done sooner.
template <class ForFew, class ForMany>
void launch_for_events(compute::Queue& queue, const Workspace& work) {
  constexpr int kFewEvents = 8;
  const int events = work.input.n_events;
  if constexpr (kTeamsMayBeWide) {
    if (events < kFewEvents) return launch_teams(queue, ForFew{work}, ForFew::kTeamsPerEvent * events);
  }
  launch_teams(queue, ForMany{work}, ForMany::kTeamsPerEvent * events);
}

}  // namespace

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  launch_teams(queue, PfRechits{work}, events);
  launch_teams(queue, Seeds{work}, events);
  launch_teams(queue, TopoClusters{work}, events);
  launch_teams(queue, Members{work}, events);
  launch_for_events<ShareEnergy<512>, ShareEnergy<128>>(queue, work);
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
  if (work.fractions.fraction != nullptr)
    launch_for_events<WriteFractions<1024>, WriteFractions<kOnGpu ? 128 : 1>>(queue, work);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::pf
