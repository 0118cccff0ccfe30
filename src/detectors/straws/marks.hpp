#pragma once

// Moments at which something may have left the target, their order in time, and the collisions that they make.

#include <cstdint>

#include "hitweave/kernel/prefix_sums_data.hpp"

namespace hitweave::straws {

inline constexpr int kMostCollisionGapNs = 40;

enum class Witness : std::uint8_t { time_of_flight, ft, stt };

struct Mark {
  std::int64_t t0;    // in fine ticks; 0 in events
  std::uint64_t key;  // of two with one t0, the higher goes first
  float sigma_t0;
  float credit;  // the logarithm of the odds that there was a collision then
  int bunch;
  int place;   // among its bunch's, in no particular order
  int item;    // the witness's own number for it
  int n_hits;  // 0 for one that is no track
  Witness witness;
};

/// Kernels add marks in any order, and `order_marks` sorts all that there are by then.
struct Marks {
  Mark *added, *by_bunch, *in_time;
  int* count;
  int limit;
  compute::PrefixSums of_bunch;  // its total is the number of those that are sorted
};

/// What the marks around one of them say. It is a collision's if it is the leader of itself.
struct Gathering {
  std::int64_t t0;
  float sigma_t0, credit;
  int leader;
};

/// By the marks' order in time.
struct Collisions {
  Marks marks;
  Gathering* gatherings;
  std::uint8_t* leads;
  float longest_gap_ns;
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
