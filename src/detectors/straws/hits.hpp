#pragma once

// What the straw trackers' kernels share of a slice's hits: their check, their times and their bunches. All pointers
// are device pointers.

#include <cstdint>

#include "hitweave/kernel/stream_place.hpp"

namespace hitweave::straws {

/// Times are whole ticks in 64 bits. Only differences within a few drift times become floats.
inline constexpr int kTicksPerNs = 64;
inline constexpr float kNsPerTick = 1.0F / kTicksPerNs;
inline constexpr double kLongestDriftNs = 1000;
inline constexpr std::int64_t kNever = std::int64_t{1} << 60;

/// Fitted times have finer ones.
inline constexpr int kFineTicksPerNs = 1024;
inline constexpr int kFinePerTick = kFineTicksPerNs / kTicksPerNs;

/// Why a hit has no slot.
inline constexpr int kUnknownStraw = -1;
inline constexpr int kMaskedStraw = -2;
inline constexpr int kBadValue = -3;
inline constexpr int kOutOfOrder = -4;
inline constexpr int kOfOtherPart = -5;  // of an input that several detectors share
inline constexpr int kOutOfTime = -6;

/// A tracker's stages come in these parts, between which a chain puts its own. A search is one pass.
enum class Phase : std::uint8_t { reset, index, search, finish, write };

/// A tracker's straws, by the channels that name them in the input. Kernels know a straw by its slot.
struct Wiring {
  const int* slot_of_channel;
  int n_channels;
  int slot_beyond;    // of any other channel
  const int* delays;  // by slot, in ticks: the straw's offset, and the flight to it at the speed of light
  double most_delay_ns;
};

enum Reason : std::uint8_t { kUnknown, kMasked, kBad, kLate, kRepeated, kReasons };

struct Tally {
  std::uint32_t status;
  int set_aside[kReasons];
  int hits, given_up;
};

/// The table `events`, for a tracker whose stream may have any length.
struct CountColumns {
  std::uint32_t* status;
  std::int64_t *n_hits, *set_aside[kReasons], *n_given_up;
};

enum class Measure : std::uint8_t { radius, drift_time, stream_time };

struct Input {
  int n_events, n_hits;
  const std::uint32_t* event_offsets;  // the first need not be 0; the columns start there
  Measure measure;
  const int* channel;
  const float* drift;
  const double* time;
  const std::int64_t* row_names;  // may be null; else what results call each row

  // A compact stream has these in place of the channel and the time.
  const std::uint16_t* short_channel;
  const std::uint32_t* counter;
  double counter_ns;

  compute::StreamPlace place;
  int n_tiles, bunch_tiles, bunch_room;
  double window_ns, reach_ns;
  int overlap;  // in ticks: a bunch has the hits within this of its core
  int stray;    // and no track's t0 is further from the core of the bunch that found it
};

struct TimeSpan {
  std::int64_t first, last;  // in ticks; empty if first > last
};

/// An event, or a stream's hits in a core of time with those within a drift time of it.
struct BunchHeader {
  int first_row, last_row;  // of the core
  int first_entry;
  int n_track_hits;
  int first_near, last_near;  // the bunches whose tracks may be out of order with this one's
  TimeSpan core;
  std::uint32_t is_given_up;
};

/// What `state` says of a row.
inline constexpr std::uint8_t kFree = 0;
inline constexpr std::uint8_t kTaken = 1;

/// Where the check of a stream puts what it finds for one tracker.
struct Admission {
  Wiring wiring;
  int* slot;  // null for no tracker
  Tally* tally;
};

struct Hits {
  Wiring wiring;
  Input input;

  // For each row of the input.
  std::int64_t* tick;  // less the straw's delay
  int* slot;
  std::uint8_t* state;
  std::uint64_t* claim;

  TimeSpan* tiles;
  Tally* tallies;

  // The index: each bunch's hits as entries, in groups that the tracker defines.
  int n_bunches, n_groups;
  BunchHeader* bunches;
  std::uint16_t* group_starts;  // n_groups + 1 for each bunch
  int *entry_rows, *unsorted_rows;
  std::uint16_t *listed_groups, *unsorted_groups;
  int* n_entries;

  CountColumns events;
};

}  // namespace hitweave::straws
