#pragma once

#include "detectors/pf/kernels/gaussian.hpp"
#include "math/arc_tangent.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

template <class Number>
HITWEAVE_FN Number eta_of(const Point<Number>& point) {
  constexpr float kOnAxisCm = 1e-6F;  // keeps eta finite
  const Number rho = max(sqrt(point.x * point.x + point.y * point.y), Number(kOnAxisCm));
  return copy_sign(math::logarithm(max(abs(point.z) + sqrt(point.norm2()), rho) / rho), point.z);
}

HITWEAVE_FN Floats angle_between(Floats a, Floats b) {
  constexpr float kTurn = 6.28318530718F;
  return min(abs(a - b), kTurn - abs(a - b));
}

/// Counts each cluster's final fractions and sums over them, a lane for each cluster. They are not stored yet.
template <bool kForMerging>
struct Summaries {
  static constexpr const char* kName = "Summaries";
  /// The sums run in so many stripes, hit i in stripe i % kParts. A GPU has a thread for each.
  static constexpr int kParts = 4;
  static constexpr int kRun = 32;  // of clusters, for a GPU's team
  static constexpr int kThreads = kParts * kRun;
  Workspace work;

  struct Sums {
    Floats energy, time, time_weight;
    Floats eta_spread, phi_spread, weight;
    Point<Floats> weighted_position;
    Ints n_hits;

    HITWEAVE_FN void operator+=(const Sums& other) {
      energy += other.energy;
      time += other.time;
      time_weight += other.time_weight;
      n_hits += other.n_hits;
      if constexpr (!kForMerging) return;
      eta_spread += other.eta_spread;
      phi_spread += other.phi_spread;
      weight += other.weight;
      weighted_position = weighted_position + other.weighted_position;
    }
  };

  struct Shared {
    Sums parts[kOnGpu ? kRun : 1][kParts];
  };

  /// What the sums need to know of a hit, or of each lane's seed.
  struct Hit {
    Floats energy, time, noise, eta, phi;
    Point<Floats> position;
  };

  /// `energy` is the cluster's share of the hit's.
  HITWEAVE_FN static void add(Sums& sums, const Hit& hit, Floats energy, Floats eta, Floats phi) {
    const Floats timed = select(hit.time > kNoTime, hit.energy, Floats(0.0F));
    sums.energy += energy;
    sums.time = fused(energy, timed * hit.time, sums.time);
    sums.time_weight = fused(energy, timed, sums.time_weight);
    if constexpr (kForMerging) {
      const Floats weight = math::logarithm(max(energy / hit.noise, Floats(1.0F)));
      sums.eta_spread += energy * abs(hit.eta - eta);
      sums.phi_spread += energy * angle_between(hit.phi, phi);
      sums.weight += weight;
      sums.weighted_position = sums.weighted_position + hit.position * weight;
    }
  }

  [[nodiscard]] HITWEAVE_FN Hit hit_at(int member) const {
    const MemberList& members = work.members;
    const Cell& cell = work.model.cells[members.cell[member]];
    const Direction& direction = work.model.directions[members.cell[member]];
    return {members.energy[member], members.time[member], members.noise[member],
            direction.eta,          direction.phi,        {cell.x, cell.y, cell.z}};
  }

  [[nodiscard]] HITWEAVE_FN Hit seeds_from(int member, Mask live) const {
    const MemberList& members = work.members;
    PerLane<float> x{}, y{}, z{}, eta{}, phi{};
    for_each_lane(live, [&](int lane) {
      const int index = members.cell[member + lane];
      const Cell& cell = work.model.cells[index];
      x[lane] = cell.x;
      y[lane] = cell.y;
      z[lane] = cell.z;
      if constexpr (kForMerging) {
        eta[lane] = work.model.directions[index].eta;
        phi[lane] = work.model.directions[index].phi;
      }
    });
    return {
        load(members.energy + member), load(members.time + member), load(members.noise + member), eta.get(), phi.get(),
        {x.get(), y.get(), z.get()}};
  }

  /// Consecutive clusters of one topological cluster.
  struct Clusters {
    int first;
    Hit seeds;
    Point<Floats> position;
    Floats eta, phi;
  };

  [[nodiscard]] HITWEAVE_FN Clusters clusters_from(const Topo& topo, int cluster, Mask live) const {
    const Hit seeds = seeds_from(topo.first_member + cluster - topo.first_cluster, live);
    const Point<Floats> position =
        seeds.position + points_from(work.mixture.offset, cluster) * Floats(1 / work.model.units_per_cm);
    return {cluster, seeds, position, kForMerging ? eta_of(position) : Floats(0.0F),
            kForMerging ? math::arc_tangent(position.y, position.x) : Floats(0.0F)};
  }

  [[nodiscard]] HITWEAVE_FN Sums part_of(const Topo& topo, const Clusters& own, int part, Mask live) const {
    constexpr int kManySeeds = 256;  // then most hits are far off, and a CPU foresees that
    const MemberList& members = work.members;
    const Floats amplitude = select(live, load(work.mixture.amplitude + own.first), Floats(1.0F));
    const Point<Floats> centre = points_from(work.mixture.centre, own.first);
    Sums sums{};
    const int first = topo.first_member + topo.n_seeds;
    for (int hit = first + part; hit < first + topo.n_others; hit += kParts) {
      const Floats distance2 = (point_at<Floats>(members.position, hit) - centre).norm2();
      if (!kOnGpu && topo.n_seeds > kManySeeds && !any(distance2 < kHorizon2)) continue;
      const Floats deposit = deposit_of(amplitude, distance2);
      const float total = members.top_deposit[hit] + members.other_deposits[hit];
      const Mask kept = holds(deposit, distance2, total, static_cast<float>(kLeastFractionKept));
      sums.n_hits = select(kept, sums.n_hits + 1, sums.n_hits);
      add(sums, hit_at(hit), select(kept, deposit * members.per_deposit[hit], Floats(0.0F)), own.eta, own.phi);
    }
    return sums;
  }

  /// `part(i)` gives the sums of a stripe.
  template <class Part>
  HITWEAVE_FN void summarise(const Topo& topo, const Clusters& clusters, Mask live, Part part) const {
    const ClusterList& found = work.found;
    const auto& [cluster, own, position, eta, phi] = clusters;
    Sums sums{};
    sums.n_hits = 1;
    add(sums, own, own.energy, eta, phi);
    for (int i = 0; i < min(kParts, topo.n_others); ++i) sums += part(i);

    const int* cells = work.members.cell + topo.first_member + (cluster - topo.first_cluster);
    for_each_lane(live, [&, first = cluster](int lane) {
      found.seed_cell[first + lane] = cells[lane];
      found.depth[first + lane] = to_float(work.model.cells[cells[lane]].depth);
    });
    store_points(found.position, cluster, live, position);
    store_if(found.n_hits + cluster, live, sums.n_hits);
    store_if(found.energy + cluster, live, sums.energy);
    store_if(found.time_sum + cluster, live, sums.time);
    store_if(found.time_weight + cluster, live, sums.time_weight);
    store_if(found.head + cluster, live, count_from(cluster));
    store_if(found.within_head + cluster, live, Ints(0));
    if constexpr (kForMerging) {
      const Floats narrowest = static_cast<float>(kLeastShowerWidth);
      store_if(found.seed_energy + cluster, live, own.energy);
      store_if(found.eta + cluster, live, eta);
      store_if(found.phi + cluster, live, phi);
      store_if(found.eta_width2 + cluster, live, square(max(sums.eta_spread / sums.energy, narrowest)));
      store_if(found.phi_width2 + cluster, live, square(max(sums.phi_spread / sums.energy, narrowest)));
      store_if(found.weight + cluster, live, sums.weight);
      store_points(found.weighted_position, cluster, live, sums.weighted_position);
    }
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int group) const {
    if constexpr (kOnGpu) {
      for_own_clusters<kRun>(work, group, [&](int first, int count) {
        team.for_each(count * kParts, [&](int i) {
          const Topo topo = work.topos[work.mixture.topo[first + i / kParts]];
          shared.parts[i / kParts][i % kParts] =
              part_of(topo, clusters_from(topo, first + i / kParts, true), i % kParts, true);
        });
        team.for_each(count, [&](int i) {
          const Topo topo = work.topos[work.mixture.topo[first + i]];
          summarise(topo, clusters_from(topo, first + i, true), true, [&](int part) { return shared.parts[i][part]; });
        });
      });
    } else {
      // All lanes look at one hit, so they keep within one topological cluster.
      const EventSizes sizes = work.sizes[group];
      team.for_each(sizes.n_topos, [&](int i) {
        const Topo topo = work.topos[sizes.first + i];
        team.for_lanes(topo.n_seeds, [&](Ints seeds, Mask live) {
          const Clusters own = clusters_from(topo, topo.first_cluster + first_lane(seeds), live);
          summarise(topo, own, live, [&](int part) { return part_of(topo, own, part, live); });
        });
      });
    }
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
