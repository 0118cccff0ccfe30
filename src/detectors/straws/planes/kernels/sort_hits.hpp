#pragma once

#include <cstdint>

#include "detectors/straws/kernels/sort_hits.hpp"
#include "detectors/straws/planes/workspace.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// This tracker's part in the sort.
struct HitsByLayer {
  Workspace work;

  [[nodiscard]] HITWEAVE_FN int layers() const { return work.n_layers; }
  [[nodiscard]] HITWEAVE_FN std::uint16_t* sorted_rows() const { return work.rows; }

  /// A time-to-digital converter's window is wider than the drift, so such hits are no fault.
  [[nodiscard]] HITWEAVE_FN int why_unusable(int row) const {
    constexpr float kLongestWindowNs = 1e9F;
    return work.input.measures_time && abs(work.input.measurement[row]) < kLongestWindowNs ? kOutOfTime : kBadValue;
  }

  HITWEAVE_FN void begin(int event) const {
    work.track_rows.sizes[event] = work.track_hit_rows.sizes[event] = 0;
    if (event == 0) *work.counts = {};
  }

  /// The drift radius of an input row, or a negative number if its value is unusable.
  [[nodiscard]] HITWEAVE_FN float radius_of(int row, int entry) const {
    constexpr float kBeyondWall = 1.25F;  // for the resolution
    const Layer& layer = work.model->layers[layer_in(entry)];
    const float value = work.input.measurement[row];
    if (!work.input.measures_time) return value >= 0.0F && value <= kBeyondWall * layer.radius ? abs(value) : -1.0F;
    return radius_after(work.model->kinds[layer.kind].radius_of_time, value - work.time_offsets[rank_in(entry)]);
  }

  HITWEAVE_FN void fill(int hit, int row, int entry) const {
    work.hits[hit] = {work.straws[rank_in(entry)], work.radius_of_row[row], layer_in(entry), 1};
  }
};

using SortHits = SortHitsOf<HitsByLayer>;

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
