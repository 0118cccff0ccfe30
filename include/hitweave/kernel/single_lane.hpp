#pragma once

// Lanes of width one: a GPU thread, or portable CPU code.

#include <cstdint>

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

using Floats = float;
using Ints = int;
using Mask = bool;
inline constexpr int kLanes = 1;

HITWEAVE_FN Ints count_from(int first) { return first; }
HITWEAVE_FN int first_lane(Ints values) { return values; }
HITWEAVE_FN Floats load(const float* from) { return *from; }
HITWEAVE_FN Ints load(const int* from) { return *from; }
HITWEAVE_FN Ints load(const std::uint8_t* from) { return *from; }
HITWEAVE_FN void store(float* to, Floats values) { *to = values; }
HITWEAVE_FN void store(int* to, Ints values) { *to = values; }
HITWEAVE_FN void store(std::uint8_t* to, Ints values) { *to = static_cast<std::uint8_t>(values); }
HITWEAVE_FN void store(std::uint16_t* to, Ints values) { *to = static_cast<std::uint16_t>(values); }
template <class Number>
HITWEAVE_FN void store_if(Number* to, Mask mask, Number value) {
  if (mask) *to = value;
}
HITWEAVE_FN float add_by_halves(Floats values) { return values; }
template <class Number>
HITWEAVE_FN Number packed(Mask /*keep*/, Number value) {
  return value;
}
HITWEAVE_FN int count_true(Mask mask) { return mask ? 1 : 0; }
template <class Number>
HITWEAVE_FN void store_packed(Number* to, Mask keep, Number value) {
  if (keep) *to = value;
}
HITWEAVE_FN float largest(Floats values) { return values; }
HITWEAVE_FN int first_true(Mask /*mask*/) { return 0; }
HITWEAVE_FN unsigned lane_bits(Mask mask) { return mask ? 1 : 0; }
HITWEAVE_FN int lane_of(Ints values, int /*lane*/) { return values; }
HITWEAVE_FN float lane_of(Floats values, int /*lane*/) { return values; }

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
