#pragma once

#include "detectors/pf/kernels/share_hits.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// A GPU computes each deposit twice, as it has no room to keep them. First a thread sums those in one hit, and then
/// four threads sum one cluster's shares. So a team takes all of its topological clusters at once, whatever their
/// sizes.
class Sharing {
  /// A cluster with its amplitude; or a hit with its energy for each unit of deposit, negated unless all are in reach.
  struct alignas(16) Body {
    Point<float> place;
    float strength;
  };
  static constexpr int kParts = 4;
  static_assert(kHitStripes == 4 * kParts && kSharingFloatsOnGpu == 2 * sizeof(Body) / sizeof(float));

 public:
  /// A body for each member, in which a seed stands for its cluster; and the parts of each cluster's energy.
  using Shared = NearOrFar<Body, kTeamsMayBeWide ? 1280 : 256>;

  template <class Team>
  HITWEAVE_FN Sharing(const Team& team, Shared& shared, const Workspace& work, const Bundle& bundle)
      : shared_(shared), work_(work), bundle_(bundle) {
    with_bodies([&](Body* bodies) {
      team.for_each(bundle.n_members,
                    [&](int i) { bodies[i].place = point_at(work.members.position, bundle.first_member + i); });
    });
  }

  template <class Team, class IsUnsettled>
  HITWEAVE_FN void share(const Team& team, IsUnsettled is_unsettled) const {
    with_bodies([&](Body* bodies) {
      const Mixture& mixture = work_.mixture;
      float* const parts = &bodies[bundle_.n_members].place.x;
      // Runs `visit(topo, its bodies)` if that topological cluster is unsettled.
      const auto in_topo = [&](int index, auto visit) {
        const Topo topo = work_.topos[index];
        if (is_unsettled(index)) visit(topo, bodies + (topo.first_member - bundle_.first_member));
      };

      team.for_each(bundle_.n_clusters, [&](int i) {
        const int cluster = bundle_.first_cluster + i;
        in_topo(mixture.topo[cluster], [&](const Topo& topo, Body* own) {
          own[cluster - topo.first_cluster] = {point_at(mixture.centre, cluster), mixture.amplitude[cluster]};
        });
      });
      team.for_each(bundle_.n_members, [&](int i) {
        const int member = bundle_.first_member + i;
        in_topo(work_.members.topo[member],
                [&](const Topo& topo, Body* own) { weigh(topo, own, member - topo.first_member); });
      });
      team.for_each(kParts * bundle_.n_clusters, [&](int i) {
        const int cluster = bundle_.first_cluster + i / kParts;
        in_topo(mixture.topo[cluster], [&](const Topo& topo, const Body* own) {
          parts[i] = part_of_energy(topo, own, cluster - topo.first_cluster, i % kParts);
        });
      });
      team.for_each(bundle_.n_clusters, [&](int i) {
        const int cluster = bundle_.first_cluster + i;
        in_topo(mixture.topo[cluster], [&](const Topo& topo, const Body* /*own*/) {
          const float* own = parts + kParts * i;
          mixture.energy[cluster] = work_.members.energy[topo.first_member + cluster - topo.first_cluster] +
                                    ((own[0] + own[2]) + (own[1] + own[3]));
        });
      });
    });
  }

 private:
  template <class Use>
  HITWEAVE_FN void with_bodies(Use use) const {
    shared_.with(bundle_.n_members + bundle_.n_clusters,
                 reinterpret_cast<Body*>(work_.sharing) + 2 * bundle_.first_member, use);
  }

  HITWEAVE_FN void weigh(const Topo& topo, Body* bodies, int hit) const {
    if (hit < topo.n_seeds) return;
    const Point<float> place = bodies[hit].place;
    Deposits deposits;
    for (int seed = 0; seed < topo.n_seeds; ++seed) {
      const Body cluster = bodies[seed];
      deposits.add(deposit_of(cluster.strength, (place - cluster.place).norm2()));
    }
    const float per_deposit = deposits.settle(work_.members, topo.first_member + hit, true);
    bodies[hit].strength = deposits.top + deposits.others < kSurelyInReach ? -per_deposit : per_deposit;
  }

  /// Four stripes of a cluster's shares, added as `sum_of_stripes` does.
  [[nodiscard]] HITWEAVE_FN float part_of_energy(const Topo& topo, const Body* bodies, int seed, int part) const {
    const Body cluster = bodies[seed];
    const int end = topo.n_seeds + topo.n_others;
    float stripes[4]{};
    int hit = topo.n_seeds + part;

    // The short way, for four hits at a time that have all their deposits in reach.
    HITWEAVE_ROLLED
    for (; hit + 3 * kParts < end; hit += kHitStripes) {
      const Body own[4]{bodies[hit], bodies[hit + kParts], bodies[hit + 2 * kParts], bodies[hit + 3 * kParts]};
      if (min(min(own[0].strength, own[1].strength), min(own[2].strength, own[3].strength)) < 0) break;
      HITWEAVE_UNROLLED
      for (int i = 0; i < 4; ++i)
        add_product(stripes[i], deposit_of(cluster.strength, (own[i].place - cluster.place).norm2()), own[i].strength);
    }
    HITWEAVE_ROLLED
    for (; hit < end; hit += kHitStripes) {
      HITWEAVE_UNROLLED
      for (int i = 0; i < 4; ++i) {
        if (hit + i * kParts >= end) break;
        const Body own = bodies[hit + i * kParts];
        const int member = topo.first_member + hit + i * kParts;
        const float distance2 = (own.place - cluster.place).norm2();
        float deposit = deposit_of(cluster.strength, distance2);
        if (own.strength < 0)
          deposit =
              granted(deposit, distance2, work_.members.top_deposit[member] + work_.members.other_deposits[member]);
        add_product(stripes[i], deposit, abs(own.strength));
      }
    }
    return (stripes[0] + stripes[2]) + (stripes[1] + stripes[3]);
  }

  Shared& shared_;
  const Workspace& work_;
  const Bundle& bundle_;
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
