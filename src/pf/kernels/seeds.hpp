#pragma once

#include "compute/kernel.hpp"
#include "pf/workspace.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// A seed reaches its threshold, and has no side with more energy. Of equal neighbours the lowest id is one.
struct Seeds {
  static constexpr const char* kName = "Seeds";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const EventSizes sizes = work.sizes[event];
    const int* cells = work.rechits.cell + sizes.first;
    const float* energy = work.rechits.energy + sizes.first;
    const Neighbours* neighbours = work.rechits.neighbours + sizes.first;
    Role* role = work.rechits.role + sizes.first;

    const auto n_tied = team.sum(sizes.n_rechits, [&](int i) {
      const Neighbours around = neighbours[i];
      float to_beat = work.model.cells[cells[i]].seed;
      float earlier = 0;
      for (int side = 0; side < kSides; ++side) {
        const float other = energy[around.at[side]];
        to_beat = max(to_beat, other);
        earlier = max(earlier, as_floats(select(around.at[side] < i, as_ints(other), 0)));
      }
      const int is_peak = energy[i] >= to_beat ? 1 : 0;
      const int is_tied = earlier == energy[i] ? is_peak : 0;
      role[i] = static_cast<Role>(is_peak + is_tied);
      return is_tied;
    });
    if (n_tied == 0) return;

    // Only a seed vetoes, so on a plateau each cell depends on all before it.
    int* tied = work.scratch[0] + sizes.first;
    const int count = team.compact(
        sizes.n_rechits, [&](int i) { return role[i] == Role::tied; }, [&](int i, int place) { tied[place] = i; });
    team.once([&] {
      for (const int* next = tied; next < tied + count; ++next) {
        const int vetoers = work.model.cells[cells[*next]].vetoers;
        bool is_vetoed = false;
        for (int side = 0; side < kSides; ++side) {
          const int other = neighbours[*next].at[side];
          is_vetoed = is_vetoed || ((vetoers >> side & 1) != 0 && other < *next && role[other] == Role::seed);
        }
        role[*next] = is_vetoed ? Role::other : Role::seed;
      }
    });
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
