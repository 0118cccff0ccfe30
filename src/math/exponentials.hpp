#pragma once

// Powers and logarithms for kernels, good to 2e-7 and the same on every target.

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr float kLnTwo = 0.693147180560F;

/// Horner's rule, with the constant term first.
template <class Number, class... Higher>
HITWEAVE_FN Number polynomial(Number x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return fused(polynomial(x, higher...), x, Number(constant));
  }
}

inline constexpr float kMostHalvings = 121;

/// value * 2^-x, for x from 0 to kMostHalvings. Within a half of that it is 0, so that it is never a slow denormal.
template <class Number>
HITWEAVE_FN Number halved(Number value, Number x) {
  // Near 1.5 * 2^23 floats are whole numbers, so this rounds, and leaves an exponent in the lowest bits.
  constexpr float kRounder = 0x1.8p23F + kMostHalvings;
  constexpr float kUp = 64;  // makes up for that exponent's being 6 too low
  const Number rounded = kRounder - x;
  const Number rest = (kRounder - rounded) - x;
  return value *
         polynomial(rest, kUp, kUp * 0.693146978F, kUp * 0.240222421F, kUp * 0.0555073375F, kUp * 0.00967151305F,
                    kUp * 0.00132647273F) *
         as_floats(as_ints(rounded) << 23);
}

/// ln(x) for a positive x. `excess` is x - 1, which the caller may know better than that difference.
template <class Number>
HITWEAVE_FN Number logarithm(Number x, Number excess) {
  constexpr int kRootOfHalf = 0x3F3504F3;
  const auto shifted = as_ints(x) - kRootOfHalf;
  const auto exponent = shifted >> 23;
  const Number rest = select(exponent == 0, excess, as_floats((shifted & 0x7FFFFF) + kRootOfHalf) - 1.0F);
  const Number z = rest / (2.0F + rest);
  return fused(z, polynomial(z * z, 2.0F, 2.0F / 3, 0.4F, 2.0F / 7, 2.0F / 9), to_float(exponent) * kLnTwo);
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

/// The chance of something with this logarithm of its odds.
HITWEAVE_FN float chance_of(float log_odds) {
  const float smaller = halved(1.0F, min(abs(log_odds) * (1 / kLnTwo), kMostHalvings));
  return (log_odds < 0.0F ? smaller : 1.0F) / (1.0F + smaller);
}

}  // namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE
