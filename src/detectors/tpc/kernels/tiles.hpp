#pragma once

// A team takes a tile of consecutive items, and appends those that it keeps to a list in one piece. The list then stays
// nearly in order, and teams seldom wait for each other at its counter.

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kTile = kOnGpu ? 256 : 2048;

constexpr int tiles_for(int items) { return (items + kTile - 1) / kTile; }

/// How many of `count` items are in a tile; 0 or fewer for one beyond them.
HITWEAVE_FN int items_in_tile(int tile, int count) { return min(kTile, count - tile * kTile); }

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
