#pragma once

// Exclusive prefix sums over a column on the device, written on the team.

#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN int sizes_in(const compute::PrefixSums& sums) { return sums.used != nullptr ? *sums.used : sums.count; }

struct SumTiles {
  static constexpr const char* kName = "PrefixSums";
  struct Shared {};
  compute::PrefixSums sums;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int tile) const {
    const int first = tile * compute::kPrefixTile;
    const auto total =
        team.sum(min(compute::kPrefixTile, sizes_in(sums) - first), [&](int i) { return sums.sizes[first + i]; });
    team.once([&] { sums.tile_sums[tile] = static_cast<int>(total); });
  }
};

struct ScanTiles {
  static constexpr const char* kName = "PrefixSums";
  struct Shared {};
  compute::PrefixSums sums;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int tile) const {
    const int first = tile * compute::kPrefixTile;
    const int length = min(compute::kPrefixTile, sizes_in(sums) - first);
    if (length <= 0 && tile > 0) return;
    const int before = static_cast<int>(team.sum(tile, [&](int earlier) { return sums.tile_sums[earlier]; }));
    const int own = team.scan(
        length, [&](int i) { return sums.sizes[first + i]; },
        [&](int i, int start) { sums.starts[first + i] = before + start; });
    if (first + length == sizes_in(sums)) team.once([&] { *sums.total = sums.starts[first + length] = before + own; });
  }
};

/// `sums.count` must be positive.
inline void prefix_sums(compute::Queue& queue, const compute::PrefixSums& sums) {
  const int tiles = (sums.count + compute::kPrefixTile - 1) / compute::kPrefixTile;
  launch_teams(queue, SumTiles{sums}, tiles - 1);
  launch_teams(queue, ScanTiles{sums}, tiles);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
