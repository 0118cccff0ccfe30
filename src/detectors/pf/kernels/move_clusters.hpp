#pragma once

// The second half of an iteration: the new place of a cluster that shares its hits with others. Its *arms* are the four
// cells at the sides of its seed.

#include "detectors/pf/kernels/gaussian.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// The other clusters' share of an arm, divided by this cluster's. If this one has none, the value is so large that the
/// arm gets no weight.
HITWEAVE_FN Floats odds_against(const Workspace& work, const Arm& arm, int cluster, Ints member) {
  const Floats top = gather(work.members.top_deposit, member);
  const Floats others = gather(work.members.other_deposits, member);
  const Floats distance2 = (points_from(arm.position, cluster) - points_from(work.mixture.centre, cluster)).norm2();
  const Floats deposit = deposit_of(load(work.mixture.amplitude + cluster), distance2);
  const Mask counts = holds(deposit, distance2, top + others, static_cast<float>(kLeastFractionInPosition));
  constexpr float kNever = 1e30F;
  return select(counts, select(deposit == top, others, top - deposit + others) / deposit, Floats(kNever));
}

/// Moves some clusters to the log-weighted mean of their seed and its arms, and says which moved by more than the
/// tolerance. That is far below a float's resolution of a position, so the step is computed from the change of each
/// arm's *loss*, which is the weight that sharing takes from it.
HITWEAVE_FN Mask move_clusters(const Workspace& work, int cluster, int first_member, Mask live) {
  const Mixture& mixture = work.mixture;
  const Point<Floats> home = points_from(mixture.home, cluster);
  const Point<Floats> offset = points_from(mixture.offset, cluster);
  Floats weight = load(mixture.seed_weight + cluster);
  Point<Floats> moment{0.0F, 0.0F, 0.0F};
  Point<Floats> change = moment;

  // Step by step for all arms, so that their long chains overlap.
  Floats losses[kSides];
  for (int side = 0; side < kSides; ++side) {
    const Arm& arm = mixture.arms[side];
    const Ints member = select(live, load(arm.member + cluster), Ints(-1));
    losses[side] = kOnGpu || any(member >= 0)
                       ? odds_against(work, arm, cluster, select(member >= 0, member, Ints(first_member)))
                       : Floats(0.0F);
  }
  HITWEAVE_UNROLLED
  for (Floats& loss : losses) loss = math::log_one_plus(loss);
  Mask exists[kSides];
  HITWEAVE_UNROLLED
  for (int side = 0; side < kSides; ++side) {
    const Arm& arm = mixture.arms[side];
    exists[side] = live && load(arm.member + cluster) >= 0;
    const Floats loss = losses[side] = min(losses[side], load(arm.weight + cluster));
    const Floats own = select(exists[side], load(arm.weight + cluster) - loss, Floats(0.0F));
    const Point<Floats> lever = points_from(arm.position, cluster) - home;
    weight += own;
    moment = moment + lever * own;
    change = change + (lever - offset) * select(exists[side], load(arm.loss + cluster) - loss, Floats(0.0F));
  }
  HITWEAVE_UNROLLED
  for (int side = 0; side < kSides; ++side) store_if(mixture.arms[side].loss + cluster, exists[side], losses[side]);

  const Floats per_weight = select(weight > 0.0F, 1.0F / weight, Floats(0.0F));
  store_points(mixture.offset, cluster, live, moment * per_weight);
  const Point<Floats> step = change * per_weight;
  const Point<Floats> middle = points_from(mixture.origin, cluster) + home + offset + step * 0.5F;
  return live && is_longer(step, middle, load(mixture.tolerance + cluster));
}

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
