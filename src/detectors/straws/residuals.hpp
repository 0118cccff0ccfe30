#pragma once

// The table `residuals`, which every straw tracker makes on request: a row for each straw that a track crosses.

#include <cstdint>

#include "hitweave/kernel/prefix_sums_data.hpp"

namespace hitweave::straws {

/// What results call a straw. A masked one has a negative id, and no rows.
struct StrawName {
  int id, layer;
};

inline constexpr int kSilent = -1;

/// A track at a straw. Signs count along the layer, toward its later straws.
struct Crossing {
  std::int64_t hit;  // or kSilent
  int straw;         // its place among the names, or -1 in a row that is not used
  bool is_on_track;
  float radius;
  float distance;  // of the track from the wire, without this hit
  float side;      // +1 or -1: that on which the hit is taken to be
  float variance;  // of side * radius - distance
  float along, angle;
};

/// A track has room for this many rows for each of its hits.
inline constexpr int kCrossingsPerHit = 3;

/// A track's hits, by their place among those of all tracks. That gives its rows in the pool.
struct HitSpan {
  int first, count;
};

struct ResidualColumns {
  int *straw, *layer;
  std::int64_t* hit;
  std::uint8_t* on_track;
  std::int8_t* side;
  float *residual, *sigma, *radius, *distance, *along, *angle;
};

/// A tracker fills the pool and the spans, and `write_residuals` makes the table of them.
struct Residuals {
  bool is_needed;
  const StrawName* names;
  Crossing* pool;
  HitSpan* spans;  // for each row of `tracks`

  compute::PrefixSums of_tracks;
  int n_events;
  const std::uint32_t* track_offsets;
  std::uint32_t* event_offsets;
  ResidualColumns columns;
};

}  // namespace hitweave::straws
