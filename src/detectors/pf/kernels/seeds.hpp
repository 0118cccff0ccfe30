#pragma once

#include <cstdint>

#include "detectors/pf/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// A seed reaches its threshold, and has no neighbour with more energy at any side. Of equal neighbours, the one with
/// the lowest id is the seed.
struct Seeds {
  static constexpr const char* kName = "Seeds";
  static constexpr int kThreads = 1024;
  static constexpr int kRegisters = 32;
  struct Shared {
    std::uint32_t has_ties;
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const EventSizes sizes = work.sizes[event];
    const int* cells = work.rechits.cell + sizes.first;
    const float* energy = work.rechits.energy + sizes.first;
    const Neighbours* neighbours = work.rechits.neighbours + sizes.first;
    Role* role = work.rechits.role + sizes.first;

    team.once([&] { shared.has_ties = 0; });
    team.for_lanes(sizes.n_rechits, [&](Ints items, Mask live) {
      const Cell* all = work.model.cells;
      const Ints own = select(live, items, Ints(0));
      const Floats own_energy = load(energy + first_lane(items));
      Floats to_beat = gather_member(all, all->seed, select(live, load(cells + first_lane(items)), 0));
      Mask has_twin = false;
      for (int pair = 0; pair < kSides / 2; ++pair) {
        const Ints both = gather(reinterpret_cast<const int*>(neighbours) + pair, own * (kNeighbours / 2));
        for (int shift = 0; shift < 32; shift += 16) {
          const Ints side = both >> shift & 0xFFFF;
          const Floats other = gather(energy, side);
          to_beat = max(to_beat, other);
          has_twin = has_twin || (side < items && other == own_energy);
        }
      }
      const Mask is_peak = live && own_energy >= to_beat;
      const auto code = [](Role which) { return Ints(static_cast<int>(which)); };
      store(reinterpret_cast<std::uint8_t*>(role) + first_lane(items),
            select(is_peak, select(has_twin, code(Role::tied), code(Role::seed)), code(Role::other)));
      if (any(is_peak && has_twin)) atomic_or(shared.has_ties, 1);
    });
    if (shared.has_ties == 0) return;

    // Only a seed rules out its neighbours, so among cells of equal energy each depends on all before it.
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
