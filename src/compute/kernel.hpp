#pragma once

// All that a kernel header needs: the qualifier, the lane types and their operations.
// docs/architecture.md describes the model.

#include "compute/lane_limit.hpp"
#include "compute/qualifier.hpp"
#include "compute/scalar_math.hpp"

#if defined(HITWEAVE_TARGET_AVX2) || defined(HITWEAVE_TARGET_AVX512)
#include "compute/cpu/simd_lanes.hpp"
#else
#include "compute/single_lane.hpp"
#endif

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

template <class Number>
HITWEAVE_FN Number square(Number value) {
  return value * value;
}

template <class Number, class Bound>
HITWEAVE_FN Number clamp(Number value, Bound low, Bound high) {
  return min(max(value, Number(low)), Number(high));
}

/// The outcome of a team's `best_of`: the highest score, the lowest item that has it, and the
/// values that this item carried along. `item` is -1 if no score was positive.
template <int kValues>
struct Best {
  float score;
  int item;
  float value[kValues];
};

/// Appends the kept lanes' values to arrays, in a team's `pack`.
struct Packer {
  Mask keep;
  int place;

  template <class Number, class Values>
  HITWEAVE_FN void operator()(Number* array, Values values) const {
    store_packed(array + place, keep, values);
  }
};

/// What each lane offers to `best_of`.
template <int kValues>
struct Bid {
  Floats score;
  Floats value[kValues];
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
