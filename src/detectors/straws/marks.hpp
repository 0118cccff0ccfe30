#pragma once

// Moments at which something may have left the target, and their order in time.

#include <cstdint>

#include "hitweave/kernel/prefix_sums_data.hpp"

namespace hitweave::straws {

inline constexpr int kMostCollisionGapNs = 40;

enum class Witness : std::uint8_t { collision, time_of_flight, ft, stt };

struct Mark {
  std::int64_t t0;    // in fine ticks; 0 in events
  std::uint64_t key;  // of two with one t0, the higher goes first
  float sigma_t0;
  int bunch;
  int place;   // among its bunch's, in no particular order
  int item;    // the witness's own number for it
  int n_hits;  // 0 for one that is no track
  Witness witness;
};

/// Kernels add marks in any order, and `order_marks` sorts all that there are by then.
struct Marks {
  Mark *added, *in_time;
  int* by_bunch;
  float* rough_t0;  // in step with that; it orders all but the nearest
  int* count;
  int limit;
  compute::PrefixSums of_bunch;  // its total is the number of those that are sorted
};

/// Where a track goes in the result.
struct Placement {
  int row;  // or -1 if another slice reports it
  int first_hit;
};

/// The tracks of one tracker on their way into its tables. `of_mark` follows the order in time.
struct TrackRows {
  Witness witness;
  Placement* of_mark;
  compute::PrefixSums tracks, hits;  // over the bunches
  std::uint32_t *track_offsets, *hit_offsets;
  std::int64_t* event_tracks;
};

}  // namespace hitweave::straws
