#pragma once

#include "detectors/pf/kernels/gaussian.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// The other two tiers of energy sharing, with a lane for each stripe of a topological cluster's hits.
/// If the seeds fit into shared memory, each pull is computed once an iteration and kept there. If they do not, they
/// take turns in it, and each pull is computed twice, unless it is from beyond the horizon. Both give the same bits.
struct ManySeeds {
  static constexpr const char* kName = "ManySeeds";
  static constexpr int kRoom = kOnGpu ? 24 : 128;           // for seeds
  static constexpr int kRow = kStripes + (kOnGpu ? 1 : 0);  // on a GPU, each row starts in another bank
  struct Shared {
    alignas(4 * kLanes) float pulls[kRoom][kRow];
    alignas(4 * kLanes) float energies[kRoom][kRow];
  };
  Workspace work;

  /// A pull from out of reach is weaker than this even with all the energy that an event can have.
  static constexpr float kSurelyInReach = 1e-10F;

  [[nodiscard]] HITWEAVE_FN static int member_of(const Topo& topo, int hit) {
    return topo.first_member + topo.n_seeds + hit;
  }

  /// Lanes past the last hit get the first one's place.
  [[nodiscard]] HITWEAVE_FN Point<Floats> places_from(const Topo& topo, int hit) const {
    const Point<Floats> places = points_from(work.members.position, member_of(topo, hit));
    const Point<Floats> first = point_at<Floats>(work.members.position, member_of(topo, hit));
    const Mask live = count_from(hit) < topo.n_others;
    return {select(live, places.x, first.x), select(live, places.y, first.y), select(live, places.z, first.z)};
  }

  /// Runs `body(i, pull, distance2)` for `count` clusters. Unless `kAll`, it leaves out some whose pull is 0.
  template <bool kAll, class Body>
  HITWEAVE_FN void for_pulls(const Point<Floats>& places, int first, int count, Body body) const {
    const float* amplitude = work.mixture.amplitude + first;
    float* const centre[3]{work.mixture.centre[0] + first, work.mixture.centre[1] + first,
                           work.mixture.centre[2] + first};
    const auto visit = [&](int i) {
      const Floats distance2 = (places - point_at<Floats>(centre, i)).norm2();
      body(i, pull_of(Floats(amplitude[i]), distance2), distance2);
    };
    if constexpr (kAll || kLanes == 1) {
      for (int i = 0; i < count; ++i) visit(i);
    } else {
      const Box box(places);
      for (int i = 0; i < count; i += kLanes) {
        const Mask is_near = count_from(i) < count && box.distance2_to(points_from(centre, i)) < kHorizon2;
        for_each_lane(is_near, [&](int lane) { visit(i + lane); });
      }
    }
  }

  /// Sums all pulls on some hits, and hands them to `note(seed, pull if it is within reach)`.
  template <bool kAll, class Note>
  HITWEAVE_FN void weigh(const Topo& topo, int hit, Note note) const {
    Floats top = 0.0F;
    Floats others = 0.0F;
    for_pulls<kAll>(places_from(topo, hit), topo.first_cluster, topo.n_seeds,
                    [&](int seed, Floats pull, Floats distance2) {
                      others += min(top, pull);
                      top = max(top, pull);
                      note(seed, select(distance2 < kReach2, pull, Floats(0.0F)));
                    });
    const int member = member_of(topo, hit);
    const Mask live = count_from(hit) < topo.n_others;
    const Mask is_shared = is_claimed(top + others, load(work.members.noise + member));
    store_if(work.members.top_pull + member, live, select(is_shared, top, Floats(infinity())));
    store_if(work.members.other_pulls + member, live, others);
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
        if constexpr (kAllFit)
          weigh<true>(topo, hit, [&](int i, Floats pull) { store(&shared.pulls[i][stripe], pull); });
        const int member = member_of(topo, hit);
        const Floats total =
            select(count_from(hit) < topo.n_others,
                   load(members.top_pull + member) + load(members.other_pulls + member), Floats(infinity()));
        const Floats per_pull = select(total < infinity(), load(members.energy + member) / total, Floats(0.0F));
        const auto add = [&](int i, Floats pull) {
          store(&shared.energies[i][stripe], fused(pull, per_pull, load(&shared.energies[i][stripe])));
        };
        if (kAllFit && !any(total < kSurelyInReach)) {
          for (int i = 0; i < count; ++i) add(i, load(&shared.pulls[i][stripe]));
        } else {
          for_pulls<kAllFit>(places_from(topo, hit), topo.first_cluster + first, count,
                             [&](int i, Floats pull, Floats distance2) { add(i, granted(pull, distance2, total)); });
        }
      }
    });
    team.for_each(count, [&](int i) {
      work.mixture.energy[topo.first_cluster + first + i] =
          members.energy[topo.first_member + first + i] + sum_of_stripes(shared.energies[i]);
    });
  }

  /// The rivals' share of an arm over the cluster's own, or so much that nothing is left of its weight.
  [[nodiscard]] HITWEAVE_FN Floats odds_against(const Arm& arm, int cluster, Ints member) const {
    const Floats top = gather(work.members.top_pull, member);
    const Floats others = gather(work.members.other_pulls, member);
    const Floats distance2 = (points_from(arm.position, cluster) - points_from(work.mixture.centre, cluster)).norm2();
    const Floats pull = pull_of(load(work.mixture.amplitude + cluster), distance2);
    const Mask counts = holds(pull, distance2, top + others, static_cast<float>(kLeastFractionInPosition));
    constexpr float kNever = 1e30F;
    return select(counts, select(pull == top, others, top - pull + others) / pull, Floats(kNever));
  }

  /// Moves some clusters to the log-weighted mean of their seed and its arms, and says which moved by more than the
  /// tolerance. That is far below a float's resolution of a position, so the step comes from the change of each loss.
  [[nodiscard]] HITWEAVE_FN Mask move(int cluster, Ints topos, Mask live) const {
    const Mixture& mixture = work.mixture;
    const Point<Floats> home = points_from(mixture.home, cluster);
    const Point<Floats> offset = points_from(mixture.offset, cluster);
    Floats weight = load(mixture.seed_weight + cluster);
    Point<Floats> moment{0.0F, 0.0F, 0.0F};
    Point<Floats> change = moment;

    // Step by step for all arms, so that a CPU can overlap their long chains.
    Floats losses[kSides];
    for (int side = 0; side < kSides; ++side) {
      const Arm& arm = mixture.arms[side];
      const Ints member = select(live, load(arm.member + cluster), Ints(-1));
      losses[side] = any(member >= 0) ? odds_against(arm, cluster, max(member, 0)) : Floats(0.0F);
    }
    for (Floats& loss : losses) loss = math::log_one_plus(loss);
    for (int side = 0; side < kSides; ++side) {
      const Arm& arm = mixture.arms[side];
      const Mask exists = live && load(arm.member + cluster) >= 0;
      const Floats loss = min(losses[side], load(arm.weight + cluster));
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
    const auto origin = [&](int axis) { return gather_member(work.topos, work.topos->origin[axis], topos); };
    const Point<Floats> place = Point<Floats>{origin(0), origin(1), origin(2)} * Floats(work.model.units_per_cm);
    const Floats rivals = to_float(gather_member(work.topos, work.topos->n_seeds, topos) - 1);
    return live && is_longer(step, place + home + offset + step * 0.5F, work.model.tolerance * square(rivals));
  }

  template <class Team>
  HITWEAVE_FN void share_all(const Team& team, Shared& shared, const Topo& topo) const {
    if (topo.n_seeds <= kRoom) return share<true>(team, shared, topo, 0);
    team.for_lanes(topo.n_others, [&](Ints hits, Mask /*live*/) {
      weigh<false>(topo, first_lane(hits), [](int /*seed*/, Floats /*pull*/) {});
    });
    for (int first = 0; first < topo.n_seeds; first += kRoom) share<false>(team, shared, topo, first);
  }

  /// A team's topological clusters take each iteration together, so that their clusters fill the lanes.
  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int group) const {
    const Mixture& mixture = work.mixture;
    const EventSizes sizes = work.sizes[group / kTeamsPerEvent];
    const int begin = sizes.first + sizes.n_topos * (group % kTeamsPerEvent) / kTeamsPerEvent;
    const int end = sizes.first + sizes.n_topos * (group % kTeamsPerEvent + 1) / kTeamsPerEvent;
    if (begin == end) return;
    const int first = work.topos[begin].first_cluster;
    const int count = work.topos[end - 1].first_cluster + work.topos[end - 1].n_seeds - first;

    // The last iteration that each topological cluster is known to need.
    int* needs = work.scratch[0];
    team.for_each(end - begin, [&](int i) { needs[begin + i] = work.topos[begin + i].n_seeds > 1 ? 0 : -1; });
    int* unsettled = work.scratch[1] + 2 * sizes.first + (begin - sizes.first);
    for (int iteration = 0; iteration < work.model.max_iterations; ++iteration) {
      const int left = team.compact(
          end - begin, [&](int i) { return needs[begin + i] >= iteration; },
          [&](int i, int place) { unsettled[place] = begin + i; });
      if (left == 0) return;
      const auto for_unsettled_clusters = [&](auto body) {
        team.for_lanes(count, [&](Ints items, Mask live) {
          const int cluster = first + first_lane(items);
          const Ints topos = select(live, load(mixture.topo + cluster), Ints(begin));
          live = live && gather(needs, topos) >= iteration;
          if (any(live)) body(cluster, topos, live);
        });
      };
      for_unsettled_clusters([&](int cluster, Ints /*topos*/, Mask live) {
        if (iteration == 0) {
          store_points(mixture.offset, cluster, live, {0.0F, 0.0F, 0.0F});
          for (const Arm& arm : mixture.arms) store_if(arm.loss + cluster, live, load(arm.weight + cluster));
        }
        store_if(mixture.amplitude + cluster, live, load(mixture.energy + cluster));
        store_points(mixture.centre, cluster, live,
                     points_from(mixture.home, cluster) + points_from(mixture.offset, cluster));
      });
      for (int i = 0; i < left; ++i) share_all(team, shared, Topo(work.topos[unsettled[i]]));
      for_unsettled_clusters([&](int cluster, Ints topos, Mask live) {
        for_each_lane(move(cluster, topos, live),
                      [&](int lane) { needs[mixture.topo[cluster + lane]] = iteration + 1; });
      });
    }
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
