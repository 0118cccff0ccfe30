#pragma once

#include "detectors/pf/kernels/gaussian.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// A cluster that is alone in its topological cluster takes whole hits, and all of them fix its position.
HITWEAVE_FN void settle_lone_seed(const Workspace& work, const Topo& topo) {
  const MemberList& members = work.members;
  const Mixture& mixture = work.mixture;
  const int seed = topo.first_member;
  const Point<float> home = point_at(members.position, seed);
  Point<float> offset{0, 0, 0};
  float energy = members.energy[seed];
  for (int iteration = 0; iteration < work.model.max_iterations; ++iteration) {
    const float amplitude = energy;
    const Point<float> centre = home + offset;
    mixture.amplitude[topo.first_cluster] = amplitude;
    put_point(mixture.centre, topo.first_cluster, centre);

    energy = members.energy[seed];
    float weight = members.weight[seed];
    Point<float> moment{0, 0, 0};
    for (int hit = seed + 1; hit <= seed + topo.n_others; ++hit) {
      const Point<float> place = point_at(members.position, hit);
      const float deposit = deposit_of(amplitude, (place - centre).norm2());
      const bool is_taken = is_claimed(deposit, members.noise[hit]);
      members.top_deposit[hit] = is_taken ? deposit : infinity();
      members.other_deposits[hit] = 0;
      members.per_deposit[hit] = is_taken ? members.energy[hit] / deposit : 0;
      if (!is_taken) continue;
      energy += members.energy[hit];
      weight += members.weight[hit];
      moment = moment + (place - home) * members.weight[hit];
    }
    const Point<float> mean = moment * (weight > 0 ? 1 / weight : 0);
    const Point<float> step = mean - offset;
    offset = mean;
    if (!is_longer(step, origin_of<float>(topo, work.model) + centre + step * 0.5F, work.model.tolerance)) break;
  }
  put_point(mixture.offset, topo.first_cluster, offset);
}

template <class Team>
HITWEAVE_FN void settle_lone_seeds(const Team& team, const Workspace& work, const EventSizes& sizes) {
  const Topo* topos = work.topos + sizes.first;
  team.for_those(
      sizes.n_topos, [&](int i) { return topos[i].n_seeds == 1; },
      [&](int i) { settle_lone_seed(work, Topo(topos[i])); });
}

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
