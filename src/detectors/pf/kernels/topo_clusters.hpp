#pragma once

#include "detectors/pf/kernels/rechits.hpp"
#include "detectors/pf/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/kernel/union_find.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// Labels the groups of PF rechits that touch by sides or corners, in ECL-CC's three steps.
struct TopoClusters {
  static constexpr const char* kName = "TopoClusters";
  static constexpr int kThreads = 1024;
  static constexpr int kRegisters = 32;
  using Shared = NearOrFar<int, kUsualRechits>;
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const EventSizes sizes = work.sizes[event];
    shared.with(sizes.n_rechits, work.scratch[0] + sizes.first, [&](int* parents) { label(team, sizes, {parents}); });
  }

  template <class Team>
  HITWEAVE_FN void label(const Team& team, const EventSizes& sizes, const UnionFind& forest) const {
    const Neighbours* neighbours = work.rechits.neighbours + sizes.first;

    team.for_each(sizes.n_rechits, [&](int i) {
      int lowest = i;
      for (const int other : neighbours[i].at) lowest = min(lowest, other);
      forest.parent[i] = lowest;
    });
    team.for_each(sizes.n_rechits, [&](int i) {
      // Each edge is hooked from its later end, and most lead to a tree that this rechit is known to be in.
      const Neighbours around = neighbours[i];
      const int known = forest.parent[forest.parent[i]];
      std::uint32_t strangers = 0;
      for (int k = 0; k < kNeighbours; ++k) {
        const int other = around.at[k];
        strangers |= static_cast<std::uint32_t>(other < i) * static_cast<std::uint32_t>(forest.parent[other] != known)
                     << k;
      }
      atomic_min(forest.parent[i], known);
      for (; strangers != 0; strangers &= strangers - 1) forest.unite(i, neighbours[i].at[lowest_bit(strangers)]);
    });
    team.for_each(sizes.n_rechits, [&](int i) { work.rechits.label[sizes.first + i] = forest.root_of(i); });
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
