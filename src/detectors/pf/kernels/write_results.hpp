#pragma once

#include <cstdint>

#include "detectors/pf/kernels/summaries.hpp"
#include "hitweave/status.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// Lists the clusters that stand in the result, and places their fractions.
struct CountRows {
  static constexpr const char* kName = "CountRows";
  static constexpr int kThreads = 128;
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const EventSizes sizes = work.sizes[event];
    const int* n_hits = work.found.n_hits + sizes.first;
    const int fractions = team.scan(
        sizes.n_seeds, [&](int i) { return n_hits[i]; },
        [&](int i, int before) { work.found.first_fraction[sizes.first + i] = before; });
    const int clusters = team.compact(
        sizes.n_seeds, [&](int i) { return n_hits[i] > 0; },
        [&](int i, int row) { work.scratch[0][sizes.first + row] = sizes.first + i; });
    team.once([&] {
      const bool fits = fractions <= work.model.most_fractions_per_hit * min(work.events.n_hits[event], kMaxCells);
      work.events.n_clusters[event] = fits ? clusters : 0;
      work.events.n_fractions[event] = fits ? fractions : 0;
      if (fits) return;
      work.events.status[event] |= status::kTooComplex;
      work.sizes[event].n_seeds = 0;
    });
  }
};

struct WriteClusters {
  static constexpr const char* kName = "WriteClusters";
  static constexpr int kThreads = 256;
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const ClusterList& found = work.found;
    const ClusterColumns& out = work.clusters;
    const int* listed = work.scratch[0] + work.sizes[event].first;
    const int first = work.cluster_rows.starts[event];
    const int count = work.events.n_clusters[event];
    team.for_each(count, [&](int i) {
      const int own = listed[i];
      out.seed_detid[first + i] = work.model.cells[found.seed_cell[own]].detid;
      out.n_hits[first + i] = found.n_hits[own];
      out.energy[first + i] = found.energy[own];
      out.depth[first + i] = found.depth[own];
      out.time[first + i] = found.time_weight[own] > 0 ? found.time_sum[own] / found.time_weight[own] : kNoTime;
      put_point(out.position, first + i, point_at(found.position, own));
    });
    team.for_lanes(count, [&](Ints items, Mask live) {
      const int row = first + first_lane(items);
      const Point<Floats> position = points_from(out.position, row);
      store_if(out.eta + row, live, eta_of(position));
      store_if(out.phi + row, live, math::arc_tangent(position.y, position.x));
    });
  }
};

/// Computes the fractions once more, straight into their rows: each cluster's seed, and then its other hits.
template <int kTeams>
struct WriteFractions {
  static constexpr const char* kName = "WriteFractions";
  static constexpr int kTeamsPerEvent = kTeams;
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void write(const Team& team, const Topo& topo, int seed, int first_of_event) const {
    const MemberList& members = work.members;
    const int cluster = topo.first_cluster + seed;
    const int row =
        first_of_event + work.found.first_fraction[work.found.head[cluster]] + work.found.within_head[cluster];
    const Floats amplitude = work.mixture.amplitude[cluster];
    const Point<Floats> centre = point_at<Floats>(work.mixture.centre, cluster);
    team.once([&] {
      work.fractions.detid[row] = members.detid[topo.first_member + seed];
      work.fractions.fraction[row] = 1;
    });
    team.pack(topo.n_others, topo.n_others, [&](Ints items, auto keep) {
      const int hit = topo.first_member + topo.n_seeds + first_lane(items);
      const Floats distance2 = (points_from(members.position, hit) - centre).norm2();
      const Floats deposit = deposit_of(amplitude, distance2);
      const Floats total = load(members.top_deposit + hit) + load(members.other_deposits + hit);
      const Packer packer = keep(holds(deposit, distance2, total, static_cast<float>(kLeastFractionKept)));
      packer.exactly(work.fractions.detid + row + 1, load(members.detid + hit));
      packer.exactly(work.fractions.fraction + row + 1, deposit / total);
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int group) const {
    for_own_clusters<1, kTeams>(work, group, [&](int cluster, int /*count*/) {
      const Topo topo = work.topos[work.mixture.topo[cluster]];
      write(team, topo, cluster - topo.first_cluster, work.fraction_rows.starts[group / kTeams]);
    });
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
