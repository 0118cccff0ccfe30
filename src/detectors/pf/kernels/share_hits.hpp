#pragma once

// The first half of an iteration: the clusters share each hit's energy by their deposits. share_in_lanes.hpp and
// share_in_threads.hpp do that in two ways, which give the same bits.

#include "detectors/pf/kernels/gaussian.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// A cluster's energy is summed in this many stripes, hit i in stripe i % kHitStripes.
inline constexpr int kHitStripes = kWidestLanes;

/// Where all deposits in a hit add up to more, those from out of reach are too weak to change any cluster's energy.
inline constexpr float kSurelyInReach = 1e-10F;

/// The deposits in some hits. The strongest is kept apart, or the others would be lost in its rounding.
struct Deposits {
  Floats top = 0.0F, others = 0.0F;

  HITWEAVE_FN void add(Floats deposit) {
    others += min(top, deposit);
    top = max(top, deposit);
  }

  /// Notes them with the members from `member` on. Returns the energy for each unit of deposit, or 0 for a hit that
  /// goes to no cluster.
  [[nodiscard]] HITWEAVE_FN Floats settle(const MemberList& members, int member, Mask live) const {
    const Mask is_shared = live && is_claimed(top + others, load(members.noise + member));
    store_if(members.top_deposit + member, live, select(is_shared, top, Floats(infinity())));
    store_if(members.other_deposits + member, live, others);
    const Floats per_deposit = select(is_shared, load(members.energy + member) / (top + others), Floats(0.0F));
    store_if(members.per_deposit + member, live, per_deposit);
    return per_deposit;
  }
};

/// The topological clusters from `begin` to `end`, whose members and clusters follow each other too.
struct Bundle {
  int begin, end;
  int first_member, n_members;
  int first_cluster, n_clusters;
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
