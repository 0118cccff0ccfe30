#pragma once

// The calorimeter and the settings as the kernels see them. All pointers are device pointers.

#include <cstdint>

namespace hitweave::pf {

inline constexpr int kMaxCells = 24576;

/// A cell's neighbours are its sides first, then its corners.
inline constexpr int kSides = 4;
inline constexpr int kNeighbours = 8;

// CMSSW's fixed numbers.
inline constexpr double kMostSquaredSigmas = 100;  // a cluster shares in no hit that is further off,
inline constexpr double kRescueFraction = 0.9999;  // unless it has more of it than this
inline constexpr double kLeastTotalDeposit = 1e-20;
inline constexpr double kLeastFractionKept = 1e-7;
inline constexpr double kLeastFractionInPosition = 1e-9;
inline constexpr double kLeastShowerWidth = 0.1;  // in eta and in phi
inline constexpr double kMostLinkChi2 = 4;        // in each of them

/// A cluster often lies exactly between two others. Rounding should not choose between them, but their energies.
inline constexpr double kSameLinkChi2 = 1e-4;

inline constexpr float kMostEnergyGev = 1e6F;
inline constexpr float kNoTime = -999;
inline constexpr float kLatestTimeNs = 1e6F;

/// Cells are numbered in the order of their ids.
struct alignas(16) Cell {
  float x, y, z;
  float noise, seed;  // thresholds
  int detid;
  std::uint8_t depth;
  std::uint8_t vetoers;  // a bit for each side that keeps this cell from being a seed by being one
};

struct Direction {
  float eta, phi;
};

/// Cells, or an event's PF rechits. Where there is no neighbour, one is one's own.
struct alignas(16) Neighbours {
  std::uint16_t at[kNeighbours];
};

/// A *slot* is an id without its unused bits: from the top, barrel, depth (3), side, ring (5) and iphi (7).
inline constexpr int kSlots = 1 << 17;
inline constexpr std::int16_t kUnknownCell = -1;
inline constexpr std::int16_t kMaskedCell = -2;

struct Model {
  int n_cells;
  const Cell* cells;
  const Direction* directions;
  const Neighbours* neighbours;
  const std::int16_t* cell_of_slot;
  const float* noise_of_slot;  // minus infinity where there is no usable cell

  /// Energy is shared in units of length in which the Gaussian is 2^-(distance squared).
  float units_per_cm;
  float tolerance;
  int max_iterations;
  int most_fractions_per_hit;
  bool merge_depths;
};

}  // namespace hitweave::pf
