#pragma once

#include "detectors/pf/kernels/move_clusters.hpp"
#include "detectors/pf/kernels/one_seed.hpp"

#if HITWEAVE_ON_GPU
#include "detectors/pf/kernels/share_in_threads.hpp"
#else
#include "detectors/pf/kernels/share_in_lanes.hpp"
#endif

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// Shares the energy within topological clusters of several seeds. A team has a bundle of them, which take each
/// iteration together so that their clusters fill its lanes. One more team for each event settles those of one seed.
template <int kWidth>
struct ShareEnergy {
  static constexpr const char* kName = "ShareEnergy";
  static constexpr int kThreads = kWidth;
  static constexpr int kBundles = kOnGpu ? (kWidth == 128 && kTeamsMayBeWide ? 8 : 32) : 1;
  static constexpr int kTeamsPerEvent = kBundles + 1;
  struct Shared {
    Sharing::Shared sharing;
    NearOrFar<int, 256> needs;
  };
  Workspace work;

  /// Each bundle begins within its even share of the event's members.
  template <class Team>
  [[nodiscard]] HITWEAVE_FN Bundle bundle_of(const Team& team, const EventSizes& sizes, int which) const {
    const Topo* topos = work.topos + sizes.first;
    const auto members_before = [&](int topo) {
      const Topo& earlier = topos[topo - 1];
      return earlier.first_member + earlier.n_seeds + earlier.n_others - sizes.first;
    };
    const int share = members_before(sizes.n_topos) / kBundles + 1;
    const std::uint32_t ends = team.sum(sizes.n_topos, [&](int i) {
      const int start = topos[i].first_member - sizes.first;
      return (start < which * share ? 1 : 0) + (start < (which + 1) * share ? 1 << 16 : 0);
    });
    const auto begin = static_cast<int>(ends & 0xFFFF);
    const auto end = static_cast<int>(ends >> 16);
    if (begin == end) return {};
    const Topo& first = topos[begin];
    const Topo& last = topos[end - 1];
    return {sizes.first + begin, sizes.first + end,
            first.first_member,  sizes.first + members_before(end) - first.first_member,
            first.first_cluster, last.first_cluster + last.n_seeds - first.first_cluster};
  }

  template <class Team>
  HITWEAVE_FN void iterate(const Team& team, Shared& shared, const Bundle& bundle) const {
    const Mixture& mixture = work.mixture;
    const int n_topos = bundle.end - bundle.begin;
    // The last iteration that each topological cluster is known to need.
    int* needs = shared.needs.place_for(n_topos, work.scratch[0] + bundle.begin);
    team.for_each(n_topos, [&](int i) {
      const Topo& topo = work.topos[bundle.begin + i];
      needs[i] = topo.n_seeds > 1 ? 0 : -1;
      // The first seed stands in for the arms that a cluster lacks, so its deposits are read too.
      if (i == 0) work.members.top_deposit[topo.first_member] = work.members.other_deposits[topo.first_member] = 0.0F;
    });
    const Sharing sharing(team, shared.sharing, work, bundle);

    for (int iteration = 0; iteration < work.model.max_iterations; ++iteration) {
      if (team.sum(n_topos, [&](int i) { return needs[i] >= iteration; }) == 0) return;
      const auto for_unsettled_clusters = [&](auto body) {
        team.for_lanes(bundle.n_clusters, [&](Ints items, Mask live) {
          const int cluster = bundle.first_cluster + first_lane(items);
          const Ints topos = select(live, load(mixture.topo + cluster) - bundle.begin, Ints(0));
          live = live && gather(needs, topos) >= iteration;
          if (any(live)) body(cluster, live);
        });
      };

      for_unsettled_clusters([&](int cluster, Mask live) {
        if (iteration == 0) {
          store_points(mixture.offset, cluster, live, {0.0F, 0.0F, 0.0F});
          for (const Arm& arm : mixture.arms) store_if(arm.loss + cluster, live, load(arm.weight + cluster));
        }
        store_if(mixture.amplitude + cluster, live, load(mixture.energy + cluster));
        store_points(mixture.centre, cluster, live,
                     points_from(mixture.home, cluster) + points_from(mixture.offset, cluster));
      });
      sharing.share(team, [&](int topo) { return needs[topo - bundle.begin] >= iteration; });
      for_unsettled_clusters([&](int cluster, Mask live) {
        for_each_lane(move_clusters(work, cluster, bundle.first_member, live), [&](int lane) {
          compare_and_swap(needs[mixture.topo[cluster + lane] - bundle.begin], iteration, iteration + 1);
        });
      });
    }
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int group) const {
    const EventSizes sizes = work.sizes[group / kTeamsPerEvent];
    if (sizes.n_topos == 0) return;
    if (group % kTeamsPerEvent == kBundles) return settle_lone_seeds(team, work, sizes);
    const Bundle bundle = bundle_of(team, sizes, group % kTeamsPerEvent);
    if (bundle.begin < bundle.end) iterate(team, shared, bundle);
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
