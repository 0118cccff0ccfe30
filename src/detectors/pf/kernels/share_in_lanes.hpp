#pragma once

#include "detectors/pf/kernels/share_hits.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// A CPU computes the deposits in a set of hits once, and keeps them until their sum is known.
class Sharing {
 public:
  struct Shared {};

  template <class Team>
  HITWEAVE_FN Sharing(const Team& /*team*/, Shared& /*shared*/, const Workspace& work, const Bundle& bundle)
      : work_(work), bundle_(bundle), memory_(work.sharing + std::int64_t{kSharingFloatsOnCpu} * bundle.first_member) {}

  template <class Team, class IsUnsettled>
  HITWEAVE_FN void share(const Team& team, IsUnsettled is_unsettled) const {
    constexpr int kManySeeds = 128;  // then most are beyond the horizon of any few hits
    team.for_those(
        bundle_.end - bundle_.begin, [&](int i) { return is_unsettled(bundle_.begin + i); },
        [&](int i) {
          const Topo topo = work_.topos[bundle_.begin + i];
          if (topo.n_seeds > kManySeeds) return share<false>(topo);
          share<true>(topo);
        });
  }

 private:
  static_assert(kHitStripes + kLanes <= kSharingFloatsOnCpu);

  /// Runs `visit(seed)`. Unless `kAll`, it leaves out some whose deposit in all `places` is 0.
  template <bool kAll, class Visit>
  HITWEAVE_FN static void for_seeds(const Point<Floats>& places, Coordinates& centres, int count, Visit visit) {
    if constexpr (kAll || kLanes == 1) {
      for (int i = 0; i < count; ++i) visit(i);
    } else {
      const Box box(places);
      for (int i = 0; i < count; i += kLanes) {
        const Mask is_near = count_from(i) < count && box.distance2_to(points_from(centres, i)) < kHorizon2;
        for_each_lane(is_near, [&](int lane) { visit(i + lane); });
      }
    }
  }

  template <bool kAll>
  HITWEAVE_FN void share(const Topo& topo) const {
    const MemberList& members = work_.members;
    const Mixture& mixture = work_.mixture;
    const float* amplitudes = mixture.amplitude + topo.first_cluster;
    float* const centres[3]{mixture.centre[0] + topo.first_cluster, mixture.centre[1] + topo.first_cluster,
                            mixture.centre[2] + topo.first_cluster};
    float* const energies = memory_;
    float* const kept_deposits = energies + kHitStripes * topo.n_seeds;
    for (int i = 0; i < kHitStripes * topo.n_seeds; i += kLanes) store(energies + i, Floats(0.0F));

    for (int hit = 0; hit < topo.n_others; hit += kLanes) {
      const int member = topo.first_member + topo.n_seeds + hit;
      const Mask live = count_from(hit) < topo.n_others;
      const Point<Floats> own = points_from(members.position, member);
      const Point<Floats> first = point_at<Floats>(members.position, member);
      const Point<Floats> places{select(live, own.x, first.x), select(live, own.y, first.y),
                                 select(live, own.z, first.z)};
      const auto distance2_to = [&](int seed) { return (places - point_at<Floats>(centres, seed)).norm2(); };

      Deposits deposits;
      for_seeds<kAll>(places, centres, topo.n_seeds, [&](int seed) {
        const Floats deposit = deposit_of(Floats(amplitudes[seed]), distance2_to(seed));
        deposits.add(deposit);
        store(kept_deposits + kLanes * seed, deposit);
      });
      const Floats per_deposit = deposits.settle(members, member, live);

      const Floats total = deposits.top + deposits.others;
      if (any(total < kSurelyInReach)) {
        for_seeds<kAll>(places, centres, topo.n_seeds, [&](int seed) {
          const Floats deposit = load(kept_deposits + kLanes * seed);
          store(kept_deposits + kLanes * seed,
                select(total < kSurelyInReach, granted(deposit, distance2_to(seed), total), deposit));
        });
      }
      for_seeds<kAll>(places, centres, topo.n_seeds, [&](int seed) {
        float* const energy = energies + kHitStripes * seed + hit % kHitStripes;
        store(energy, fused(load(kept_deposits + kLanes * seed), per_deposit, load(energy)));
      });
    }

    float* const new_energies = mixture.energy + topo.first_cluster;
    const float* const of_seeds = members.energy + topo.first_member;
    for (int i = 0; i < topo.n_seeds; ++i)
      new_energies[i] = of_seeds[i] + sum_of_stripes<kHitStripes>(energies + kHitStripes * i);
  }

  const Workspace& work_;
  const Bundle& bundle_;
  float* memory_;
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
