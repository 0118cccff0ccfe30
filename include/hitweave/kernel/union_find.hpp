#pragma once

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// Connected components as in ECL-CC (Jaiganesh and Burtscher, 2018), which any number of items may work on at once.
/// Parents only ever decrease, so a component's root is its lowest member, whoever hooks first.
struct UnionFind {
  int* parent;

  /// Intermediate pointer jumping: every step on the way is halved, so a long chain does not cost its length squared.
  [[nodiscard]] HITWEAVE_FN int root_of(int member) const {
    // Most trees are low, and for a CPU a few blind steps are cheaper than a wrong guess at where they end.
    if constexpr (!kOnGpu) member = parent[parent[parent[member]]];
    for (int above = parent[member]; above != member; above = parent[member]) {
      const int further = parent[above];
      if (further != above) atomic_min(parent[member], further);
      member = further;
    }
    return member;
  }

  /// Hooks the later root under the earlier one. Returns the former, or -1 if they were united already.
  HITWEAVE_FN int unite(int a, int b) const {
    while (true) {
      a = root_of(a);
      b = root_of(b);
      if (a == b) return -1;
      const int later = max(a, b);
      b = min(a, b);
      a = compare_and_swap(parent[later], later, b);
      if (a == later) return later;
    }
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
