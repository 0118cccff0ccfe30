#pragma once

#include "detectors/pf/kernels/gaussian.hpp"
#include "detectors/pf/kernels/rechits.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// Lines up the hits of each topological cluster that has a seed, with all that sharing reads of them.
struct Members {
  static constexpr const char* kName = "Members";
  static constexpr int kThreads = 1024;
  struct Shared {
    NearOrFar<int, kUsualRechits> of_label;
    NearOrFar<int, kUsualRechits / 2> next;
  };
  Workspace work;

  /// Seeds are counted above this bit, and all hits below.
  static constexpr int kSeedShift = 16;

  HITWEAVE_FN void describe(int rechit, int member, const Topo& topo) const {
    const MemberList& members = work.members;
    const int index = work.rechits.cell[rechit];
    const Cell cell = work.model.cells[index];
    const std::uint64_t reading = work.rechits.reading[rechit];
    members.cell[member] = index;
    members.detid[member] = cell.detid;
    members.energy[member] = energy_in(reading);
    members.time[member] = time_in(reading);
    members.noise[member] = cell.noise;
    members.position[0][member] = (cell.x - topo.origin[0]) * work.model.units_per_cm;
    members.position[1][member] = (cell.y - topo.origin[1]) * work.model.units_per_cm;
    members.position[2][member] = (cell.z - topo.origin[2]) * work.model.units_per_cm;
  }

  HITWEAVE_FN void start_cluster(const EventSizes& sizes, int topo_index, int cluster) const {
    const Mixture& mixture = work.mixture;
    const MemberList& members = work.members;
    const Topo topo = work.topos[topo_index];
    const int seed = topo.first_member + cluster - topo.first_cluster;

    // All is read before anything is written, so that a GPU waits for it together.
    const Neighbours around = work.rechits.neighbours[mixture.rechit[cluster]];
    int sides[kSides];
    float weights[kSides];
    Point<float> places[kSides];
    HITWEAVE_UNROLLED
    for (int side = 0; side < kSides; ++side) {
      sides[side] = work.rechits.member[sizes.first + around.at[side]];
      weights[side] = members.weight[sides[side]];
      places[side] = point_at(members.position, sides[side]);
    }
    const Point<float> home = point_at(members.position, seed);
    const float energy = members.energy[seed];
    mixture.seed_weight[cluster] = members.weight[seed];

    mixture.energy[cluster] = energy;
    mixture.topo[cluster] = topo_index;
    mixture.tolerance[cluster] = work.model.tolerance * square(to_float(topo.n_seeds - 1));
    put_point(mixture.origin, cluster, origin_of<float>(topo, work.model));
    put_point(mixture.home, cluster, home);
    HITWEAVE_UNROLLED
    for (int side = 0; side < kSides; ++side) {
      const Arm& arm = mixture.arms[side];
      arm.member[cluster] = select(sides[side] >= topo.first_member + topo.n_seeds, sides[side], -1);
      arm.weight[cluster] = weights[side];
      put_point(arm.position, cluster, places[side]);
    }
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const EventSizes sizes = work.sizes[event];
    const int first = sizes.first;
    const int* label = work.rechits.label + first;
    const auto is_seed = [&](int i) { return static_cast<int>(work.rechits.role[first + i] == Role::seed); };
    Topo* topos = work.topos + first;

    // A label's counts, which then give way to the number of its topological cluster.
    int* of_label = shared.of_label.place_for(sizes.n_rechits, work.scratch[0] + first);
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

    int* next = shared.next.place_for(2 * n_topos, work.scratch[1] + 2 * first);
    const int totals = team.scan(
        n_topos, [&](int i) { return (topos[i].n_seeds << kSeedShift) + topos[i].n_seeds + topos[i].n_others; },
        [&](int i, int before) {
          Topo& topo = topos[i];
          topo.first_cluster = first + (before >> kSeedShift);
          topo.first_member = first + (before & ((1 << kSeedShift) - 1));
          next[2 * i] = topo.first_member + topo.n_seeds;
          next[2 * i + 1] = topo.first_member;
        });
    int* rechit_of_member = work.members.cell;  // until each is described
    team.deal(
        sizes.n_rechits, next, [&](int i) { return 2 * topo_of(i) + is_seed(i); },
        [&](int i, int member) {
          work.rechits.member[first + i] = member;
          rechit_of_member[member] = i;
        });
    team.for_each(totals & ((1 << kSeedShift) - 1), [&](int place) {
      const int member = first + place;
      const int i = rechit_of_member[member];
      const Topo topo = topos[topo_of(i)];
      work.members.topo[member] = first + topo_of(i);
      describe(first + i, member, topo);
      if (member < topo.first_member + topo.n_seeds)
        work.mixture.rechit[topo.first_cluster + member - topo.first_member] = first + i;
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
