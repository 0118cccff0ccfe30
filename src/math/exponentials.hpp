#pragma once

// Powers and logarithms for kernels, good to 2e-7 and the same on every target.

#include "compute/kernel.hpp"

namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr float kLnTwo = 0.693147180560F;

/// 2^-x, for x from 0 to 120.
template <class Number>
HITWEAVE_FN Number halved_times(Number x) {
  // Near 1.5 * 2^23 floats are whole numbers, so this rounds, and leaves the result's exponent in the lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  const Number rounded = kRounder - x;
  const Number rest = (kRounder - rounded) - x;
  const Number square = rest * rest;
  const Number low = 0.693146978F + rest * 0.240222421F;
  const Number high = 0.0555073375F + rest * 0.00967151305F + square * 0.00132647273F;
  return (1.0F + rest * (low + square * high)) * as_floats((as_ints(rounded) & 0xFF) << 23);
}

/// ln(x) for a positive x. `excess` is x - 1, which the caller may know better than that difference.
template <class Number>
HITWEAVE_FN Number logarithm(Number x, Number excess) {
  constexpr int kRootOfHalf = 0x3F3504F3;
  const auto shifted = as_ints(x) - kRootOfHalf;
  const auto exponent = shifted >> 23;
  const Number rest = select(exponent == 0, excess, as_floats((shifted & 0x7FFFFF) + kRootOfHalf) - 1.0F);
  const Number z = rest / (2.0F + rest);
  const Number z2 = z * z;
  return z * (2.0F + z2 * (2.0F / 3 + z2 * (0.4F + z2 * (2.0F / 7 + z2 * (2.0F / 9))))) + to_float(exponent) * kLnTwo;
}

template <class Number>
HITWEAVE_FN Number logarithm(Number x) {
  return logarithm(x, x - 1.0F);
}

/// ln(1 + x), with its full relative precision however small x is.
template <class Number>
HITWEAVE_FN Number log_one_plus(Number x) {
  return logarithm(1.0F + x, x);
}

}  // namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE
