#pragma once

#include "detectors/pf/kernels/rechits.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// Lines up the hits of each topological cluster that has a seed, with all that sharing reads of them.
struct Members {
  static constexpr const char* kName = "Members";
  static constexpr int kThreads = 256;
  struct Shared {};
  Workspace work;

  /// Seeds are counted above this bit, and all hits below.
  static constexpr int kSeedShift = 16;

  HITWEAVE_FN void describe(int rechit, int member, const Topo& topo) const {
    const MemberList& members = work.members;
    const int index = work.rechits.cell[rechit];
    const Cell cell = work.model.cells[index];
    members.cell[member] = index;
    members.detid[member] = cell.detid;
    members.energy[member] = work.rechits.energy[rechit];
    members.time[member] = time_in(work.rechits.reading[rechit]);
    members.noise[member] = cell.noise;
    members.position[0][member] = (cell.x - topo.origin[0]) * work.model.units_per_cm;
    members.position[1][member] = (cell.y - topo.origin[1]) * work.model.units_per_cm;
    members.position[2][member] = (cell.z - topo.origin[2]) * work.model.units_per_cm;
  }

  HITWEAVE_FN void start_cluster(const EventSizes& sizes, int topo_index, int cluster) const {
    const Mixture& mixture = work.mixture;
    const Topo& topo = work.topos[topo_index];
    const int seed = topo.first_member + cluster - topo.first_cluster;
    mixture.topo[cluster] = topo_index;
    mixture.energy[cluster] = work.members.energy[seed];
    mixture.seed_weight[cluster] = work.members.weight[seed];
    for (int axis = 0; axis < 3; ++axis) mixture.home[axis][cluster] = work.members.position[axis][seed];
    const Neighbours around = work.rechits.neighbours[mixture.rechit[cluster]];
    for (int side = 0; side < kSides; ++side) {
      const Arm& arm = mixture.arms[side];
      const int member = work.rechits.member[sizes.first + around.at[side]];
      arm.member[cluster] = select(member >= topo.first_member + topo.n_seeds, member, -1);
      arm.weight[cluster] = work.members.weight[member];
      for (int axis = 0; axis < 3; ++axis) arm.position[axis][cluster] = work.members.position[axis][member];
    }
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const EventSizes sizes = work.sizes[event];
    const int first = sizes.first;
    const int* label = work.rechits.label + first;
    const auto is_seed = [&](int i) { return static_cast<int>(work.rechits.role[first + i] == Role::seed); };
    Topo* topos = work.topos + first;

    // A label's counts, which then give way to the number of its topological cluster.
    int* of_label = work.scratch[0] + first;
    team.for_each(sizes.n_rechits, [&](int i) { of_label[i] = 0; });
    team.for_each(sizes.n_rechits, [&](int i) { atomic_add(of_label[label[i]], (is_seed(i) << kSeedShift) + 1); });
    const int n_topos = team.compact(
        sizes.n_rechits, [&](int i) { return of_label[i] >> kSeedShift > 0; },
        [&](int i, int topo) {
          const Cell& cell = work.model.cells[work.rechits.cell[first + i]];
          const int seeds = of_label[i] >> kSeedShift;
          topos[topo] = {0, 0, seeds, of_label[i] - (seeds << kSeedShift) - seeds, {cell.x, cell.y, cell.z}};
          of_label[i] = -1 - topo;
        });
    const auto topo_of = [&](int i) { return -1 - of_label[label[i]]; };

    int* next = work.scratch[1] + 2 * first;
    const int totals = team.scan(
        n_topos, [&](int i) { return (topos[i].n_seeds << kSeedShift) + topos[i].n_seeds + topos[i].n_others; },
        [&](int i, int before) {
          Topo& topo = topos[i];
          topo.first_cluster = first + (before >> kSeedShift);
          topo.first_member = first + (before & ((1 << kSeedShift) - 1));
          next[2 * i] = topo.first_member + topo.n_seeds;
          next[2 * i + 1] = topo.first_member;
        });
    team.deal(
        sizes.n_rechits, next, [&](int i) { return 2 * topo_of(i) + is_seed(i); },
        [&](int i, int member) {
          const Topo& topo = topos[topo_of(i)];
          work.rechits.member[first + i] = member;
          describe(first + i, member, topo);
          if (is_seed(i) != 0) work.mixture.rechit[topo.first_cluster + member - topo.first_member] = first + i;
        });

    const MemberList& members = work.members;
    team.for_lanes(totals & ((1 << kSeedShift) - 1), [&](Ints items, Mask live) {
      const int at = first + first_lane(items);
      const Floats ratio = select(live, load(members.energy + at) / load(members.noise + at), Floats(1.0F));
      store_if(members.weight + at, live, math::logarithm(ratio));
    });
    team.for_each(totals >> kSeedShift, [&](int i) {
      start_cluster(sizes, first + topo_of(work.mixture.rechit[first + i] - first), first + i);
    });
    team.once([&] { work.sizes[event] = {first, sizes.n_rechits, n_topos, totals >> kSeedShift}; });
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
