#pragma once

#include <cstdint>

#include "pf/kernels/gaussian.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// The other two tiers of energy sharing, a team for each topological cluster, with a lane for each stripe of its hits.
/// If the seeds fit into shared memory, each pull is computed once an iteration and kept there. If they do not, they
/// take turns in it, and each pull is computed twice. Both give the same bits.
struct ManySeeds {
  static constexpr const char* kName = "ManySeeds";
  static constexpr int kRoom = kLanes > 1 ? 128 : 24;           // for seeds
  static constexpr int kRow = kStripes + (kLanes > 1 ? 0 : 1);  // on a GPU, each row starts in another bank
  struct Shared {
    alignas(4 * kLanes) float claims[kRoom][kRow];
    alignas(4 * kLanes) float energies[kRoom][kRow];
    std::uint32_t has_moved;
  };
  Workspace work;

  /// Some consecutive hits of a topological cluster. Those past its last are beyond every cluster's horizon.
  struct Hits {
    int member;
    Mask live;
    Point<Floats> place;
  };

  [[nodiscard]] HITWEAVE_FN Hits hits_from(const Topo& topo, int hit) const {
    const int member = topo.first_member + topo.n_seeds + hit;
    Hits hits{member, count_from(hit) < topo.n_others, points_from(work.members.position, member)};
    hits.place.x = select(hits.live, hits.place.x, Floats(infinity()));
    return hits;
  }

  [[nodiscard]] HITWEAVE_FN Floats claim_on(const Hits& hits, int cluster) const {
    const Floats distance2 = (hits.place - point_at<Floats>(work.mixture.centre, cluster)).norm2();
    return claim_of(pull_of(Floats(work.mixture.amplitude[cluster]), distance2), distance2);
  }

  /// Sums all pulls on some hits, and hands each to `note(seed, claim)`.
  template <class Note>
  HITWEAVE_FN void weigh(const Topo& topo, const Hits& hits, Note note) const {
    Floats top = 0.0F;
    Floats others = 0.0F;
    for (int seed = 0; seed < topo.n_seeds; ++seed) {
      const Floats claim = claim_on(hits, topo.first_cluster + seed);
      others += min(top, abs(claim));
      top = max(top, abs(claim));
      note(seed, claim);
    }
    const Mask is_shared = is_claimed(top + others, load(work.members.noise + hits.member));
    store_if(work.members.top_pull + hits.member, hits.live, select(is_shared, top, Floats(infinity())));
    store_if(work.members.other_pulls + hits.member, hits.live, others);
  }

  /// Gives the clusters from `first` on their new energies.
  template <bool kAllFit, class Team>
  HITWEAVE_FN void share(const Team& team, Shared& shared, const Topo& topo, int first) const {
    const MemberList& members = work.members;
    const int count = min(kRoom, topo.n_seeds - first);
    team.for_lanes(kStripes, [&](Ints stripes, Mask /*live*/) {
      const int stripe = first_lane(stripes);
      for (int i = 0; i < count; ++i) store(&shared.energies[i][stripe], Floats(0.0F));
      for (int hit = stripe; hit < topo.n_others; hit += kStripes) {
        const Hits hits = hits_from(topo, hit);
        if constexpr (kAllFit) weigh(topo, hits, [&](int i, Floats claim) { store(&shared.claims[i][stripe], claim); });
        const Floats total = load(members.top_pull + hits.member) + load(members.other_pulls + hits.member);
        const Floats per_pull = select(hits.live, load(members.energy + hits.member) / total, Floats(0.0F));
        for (int i = 0; i < count; ++i) {
          const Floats claim =
              kAllFit ? load(&shared.claims[i][stripe]) : claim_on(hits, topo.first_cluster + first + i);
          store(&shared.energies[i][stripe], load(&shared.energies[i][stripe]) + granted(claim, total) * per_pull);
        }
      }
    });
    team.for_each(count, [&](int i) {
      work.mixture.energy[topo.first_cluster + first + i] =
          members.energy[topo.first_member + first + i] + sum_of_stripes(shared.energies[i]);
    });
  }

  /// What the rivals take of an arm's weight: -ln(fraction), but no more than it has.
  [[nodiscard]] HITWEAVE_FN Floats loss_of(const Topo& topo, const Arm& arm, int cluster, Ints hit) const {
    const int first = topo.first_member + topo.n_seeds;
    const Floats top = look_up(work.members.top_pull + first, topo.n_others, hit);
    const Floats others = look_up(work.members.other_pulls + first, topo.n_others, hit);
    const Floats distance2 = (points_from(arm.position, cluster) - points_from(work.mixture.centre, cluster)).norm2();
    const Floats pull = pull_of(load(work.mixture.amplitude + cluster), distance2);
    const Floats rivals = select(pull == top, others, top - pull + others);
    const Mask counts = granted(claim_of(pull, distance2), top + others) >
                        static_cast<float>(kLeastFractionInPosition) * (top + others);
    const Floats loss = math::log_one_plus(select(counts, rivals, Floats(0.0F)) / select(counts, pull, Floats(1.0F)));
    return select(counts, min(loss, load(arm.weight + cluster)), load(arm.weight + cluster));
  }

  /// Moves some clusters to the log-weighted mean of their seed and its arms, and says which moved by more than the
  /// tolerance. That is far below a float's resolution of a position, so the step comes from the change of each loss.
  [[nodiscard]] HITWEAVE_FN Mask move(const Topo& topo, int seed, Mask live) const {
    const Mixture& mixture = work.mixture;
    const int cluster = topo.first_cluster + seed;
    const Point<Floats> home = points_from(work.members.position, topo.first_member + seed);
    const Point<Floats> offset = points_from(mixture.offset, cluster);
    Floats weight = load(work.members.weight + topo.first_member + seed);
    Point<Floats> moment{0.0F, 0.0F, 0.0F};
    Point<Floats> change = moment;
    for (const Arm& arm : mixture.arms) {
      const Mask exists = live && load(arm.hit + cluster) >= 0;
      if (!any(exists)) continue;
      const Floats loss = loss_of(topo, arm, cluster, select(exists, load(arm.hit + cluster), Ints(0)));
      const Floats own = select(exists, load(arm.weight + cluster) - loss, Floats(0.0F));
      const Point<Floats> lever = points_from(arm.position, cluster) - home;
      weight += own;
      moment = moment + lever * own;
      change = change + (lever - offset) * select(exists, load(arm.loss + cluster) - loss, Floats(0.0F));
      store_if(arm.loss + cluster, exists, loss);
    }
    const Floats per_weight = select(weight > 0.0F, 1.0F / weight, Floats(0.0F));
    store_points(mixture.offset, cluster, live, moment * per_weight);
    const Point<Floats> step = change * per_weight;
    const float tolerance = work.model.tolerance * square(to_float(topo.n_seeds - 1));
    return live && is_longer(step, origin_of<Floats>(topo, work.model) + home + offset + step * 0.5F, tolerance);
  }

  template <class Team>
  HITWEAVE_FN void settle(const Team& team, Shared& shared, const Topo& topo) const {
    const Mixture& mixture = work.mixture;
    team.for_lanes(topo.n_seeds, [&](Ints seeds, Mask live) {
      const int cluster = topo.first_cluster + first_lane(seeds);
      store_if(mixture.energy + cluster, live, load(work.members.energy + topo.first_member + first_lane(seeds)));
      store_points(mixture.offset, cluster, live, {0.0F, 0.0F, 0.0F});
      for (const Arm& arm : mixture.arms) store_if(arm.loss + cluster, live, load(arm.weight + cluster));
    });
    for (int iteration = 0; iteration < work.model.max_iterations; ++iteration) {
      team.for_lanes(topo.n_seeds, [&](Ints seeds, Mask live) {
        const int cluster = topo.first_cluster + first_lane(seeds);
        const Point<Floats> home = points_from(work.members.position, topo.first_member + first_lane(seeds));
        store_if(mixture.amplitude + cluster, live, load(mixture.energy + cluster));
        store_points(mixture.centre, cluster, live, home + points_from(mixture.offset, cluster));
      });
      if (topo.n_seeds <= kRoom) {
        share<true>(team, shared, topo, 0);
      } else {
        team.for_lanes(topo.n_others, [&](Ints hits, Mask /*live*/) {
          weigh(topo, hits_from(topo, first_lane(hits)), [](int /*seed*/, Floats /*claim*/) {});
        });
        for (int first = 0; first < topo.n_seeds; first += kRoom) share<false>(team, shared, topo, first);
      }
      team.once([&] { shared.has_moved = 0; });
      team.for_lanes(topo.n_seeds, [&](Ints seeds, Mask live) {
        if (any(move(topo, first_lane(seeds), live))) atomic_or(shared.has_moved, 1);
      });
      if (shared.has_moved == 0) break;
    }
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int group) const {
    for_own_topos(work, group, [&](const Topo& topo) {
      if (topo.n_seeds > 1) settle(team, shared, topo);
    });
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
