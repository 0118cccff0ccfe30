#pragma once

// What the trackers of planes share of the hits of events: their input, their counts, and curves as kernels read them.

#include <cstdint>

#include "detectors/straws/hits.hpp"
#include "hitweave/kernel/lane_limit.hpp"

namespace hitweave::straws {

inline constexpr int kMaxRankedStraws = 32768;
inline constexpr int kMaxEventHits = 16384;  // usable ones: a hit and its side must fit 15 bits
inline constexpr int kMaxEventRows = 65535;  // with those that are set aside

struct EventInput {
  int n_events;
  const std::uint32_t* event_offsets;  // the first need not be 0; the columns start there
  const int* straw;
  const float* measurement;
  const std::int64_t* row_names;  // may be null; else what results call each row
  bool measures_time;
};

struct EventColumns {
  std::uint32_t* status;
  int *n_hits, *n_tracks, *n_unknown_straw, *n_bad_value, *n_masked, *n_repeated;
  int* n_out_of_time;  // null where those count as bad values
};

/// Straws are ranked layer by layer. A straw id's entry is its layer in the high half and its rank in the low, or else
/// the reason why its hits are set aside.
struct EventSort {
  EventInput input;
  const int* entry_of_id;
  int n_ids;
  const float* time_offsets;  // by rank

  int* first_hit;  // for each event, where each layer starts among its hits, and where the last one ends
  int* entry_of_row;
  float* radius_of_row;
  std::uint32_t* per_hit;
  EventColumns events;
};

/// Equally spaced samples of a function, and the rise from each to the next.
template <int kPoints>
struct SampledCurve {
  float first, last, per_unit;
  float value[kPoints], rise[kPoints];
};

inline constexpr int kDriftSteps = 512;

}  // namespace hitweave::straws
