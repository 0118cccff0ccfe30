#pragma once

// What kernels know of a stream of hits without events.

#include <cstddef>
#include <cstdint>

namespace hitweave::compute {

/// A stream's rows come in tiles, and each tile has a clock: about the latest time before its first row.
/// A hit of tile k is in order if clocks[k] - window <= time <= clocks[k + kTilesAhead] + window.
inline constexpr int kTileRows = 256;
inline constexpr int kTilesAhead = 3;

constexpr std::size_t tiles_in(std::size_t rows) { return (rows + kTileRows - 1) / kTileRows; }
constexpr std::size_t clocks_for(std::size_t rows) { return tiles_in(rows) + kTilesAhead; }

/// Beyond a week and a half, float64 no longer resolves a quarter of a nanosecond.
inline constexpr double kLongestTimeNs = 0x1p50;

/// The clock before a stream begins.
inline constexpr double kEarliestClock = -1e18;

/// A slice's place in its stream. Slices overlap, so each reports only what it owns.
struct StreamPlace {
  std::int64_t first_row;
  int first_own_tile, last_own_tile;  ///< whose hits it counts
  double from_ns, to_ns;              ///< it reports what happened from the one up to the other
  const double* clocks;               ///< kTilesAhead more than it has tiles
};

}  // namespace hitweave::compute
