#pragma once

#include "detectors/pf/kernels/summaries.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// Links each cluster to the shallower one behind which it lies, if any: the nearest in depth, then in direction, then
/// the most energetic. A lane has a cluster.
struct LinkDepths {
  static constexpr const char* kName = "LinkDepths";
  struct Shared {};
  Workspace work;

  HITWEAVE_FN void link(const EventSizes& sizes, int cluster, Mask live) const {
    const ClusterList& found = work.found;
    const Floats depth = select(live, load(found.depth + cluster), Floats(0.0F));
    const Floats eta = load(found.eta + cluster);
    const Floats phi = load(found.phi + cluster);
    Ints parent = count_from(cluster);
    Floats best_depth = 0.0F;
    Floats best_chi2 = 0.0F;
    Floats best_energy = 0.0F;
    for (int other = sizes.first; other < sizes.first + sizes.n_seeds; ++other) {
      const Floats eta_room = load(found.eta_width2 + cluster) + found.eta_width2[other];
      const Floats eta_gap2 = square(eta - found.eta[other]);
      const Mask is_behind = depth > found.depth[other] && eta_gap2 < static_cast<float>(kMostLinkChi2) * eta_room;
      if (!any(is_behind)) continue;
      const Floats phi_chi2 =
          square(angle_between(phi, found.phi[other])) / (load(found.phi_width2 + cluster) + found.phi_width2[other]);
      const Floats chi2 = eta_gap2 / eta_room + phi_chi2;
      const Mask is_tied = abs(chi2 - best_chi2) < static_cast<float>(kSameLinkChi2);
      const Mask is_nearer = (is_tied && best_energy < found.energy[other]) || (!is_tied && chi2 < best_chi2);
      const Mask is_better = is_behind && phi_chi2 < static_cast<float>(kMostLinkChi2) &&
                             (best_depth < found.depth[other] || (best_depth == found.depth[other] && is_nearer));
      parent = select(is_better, Ints(other), parent);
      best_depth = select(is_better, Floats(found.depth[other]), best_depth);
      best_chi2 = select(is_better, chi2, best_chi2);
      best_energy = select(is_better, Floats(found.energy[other]), best_energy);
    }
    store_if(work.scratch[0] + cluster, live, parent);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int group) const {
    const EventSizes sizes = work.sizes[group / kTeamsPerEvent];
    for_own_clusters<kStripes>(work, group, [&](int first, int count) {
      team.for_lanes(count, [&](Ints items, Mask live) { link(sizes, first + first_lane(items), live); });
    });
  }
};

/// Joins each family of linked clusters under the one with the most energetic seed.
struct MergeDepths {
  static constexpr const char* kName = "MergeDepths";
  struct Shared {};
  Workspace work;

  HITWEAVE_FN void join(const int* family, int size) const {
    const ClusterList& found = work.found;
    int head = family[0];
    for (int i = 1; i < size; ++i) {
      const int own = family[i];
      const float lead = found.seed_energy[own] - found.seed_energy[head];
      head = lead > 0 || (lead == 0 && found.seed_cell[own] < found.seed_cell[head]) ? own : head;
    }
    float weight = found.weight[head];
    float depth = weight * found.depth[head];
    Point<float> position = point_at(found.weighted_position, head);
    for (int i = 0; i < size; ++i) {
      const int own = family[i];
      if (own == head) continue;
      found.head[own] = head;
      found.within_head[own] = found.n_hits[head];
      found.n_hits[head] += found.n_hits[own];
      found.n_hits[own] = 0;
      found.energy[head] += found.energy[own];
      found.time_sum[head] += found.time_sum[own];
      found.time_weight[head] += found.time_weight[own];
      weight += found.weight[own];
      depth += found.weight[own] * found.depth[own];
      position = position + point_at(found.weighted_position, own);
    }
    if (!(weight > 0)) return;
    found.depth[head] = depth / weight;
    put_point(found.position, head, position * (1 / weight));
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const EventSizes sizes = work.sizes[event];
    const int count = sizes.n_seeds;
    const auto root_of = [&](int i) {
      int cluster = sizes.first + i;
      while (work.scratch[0][cluster] != cluster) cluster = work.scratch[0][cluster];
      return cluster - sizes.first;
    };
    int* size = work.found.first_fraction + sizes.first;
    int* next = work.scratch[1] + 2 * sizes.first;
    int* families = next + count;
    team.for_each(count, [&](int i) { size[i] = 0; });
    team.for_each(count, [&](int i) { atomic_add(size[root_of(i)], 1); });
    team.scan(
        count, [&](int i) { return size[i]; }, [&](int i, int before) { next[i] = before; });
    team.deal(count, next, root_of, [&](int i, int slot) { families[slot] = sizes.first + i; });
    team.for_each(count, [&](int i) {
      if (size[i] > 1) join(families + next[i] - size[i], size[i]);
    });
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
