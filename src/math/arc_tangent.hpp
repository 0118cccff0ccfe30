#pragma once

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE {

/// atan2 for kernels, good to 4e-7 and the same on every target. The angle of (0, 0) is 0.
template <class Number>
HITWEAVE_FN Number arc_tangent(Number y, Number x) {
  constexpr float kQuarterTurn = 1.57079632679F;
  // Halving the angle of the first octant twice leaves a tangent under 0.2, where the series is short.
  const Number low = min(abs(x), abs(y));
  const Number high = max(max(abs(x), abs(y)), Number(1e-30F));
  Number tangent = low / high;
  for (int halving = 0; halving < 2; ++halving) tangent = tangent / (1.0F + sqrt(1.0F + tangent * tangent));
  const Number t2 = tangent * tangent;
  Number angle = 4.0F * tangent * (1.0F + t2 * (-1.0F / 3 + t2 * (0.2F + t2 * (-1.0F / 7 + t2 * (1.0F / 9)))));
  angle = select(abs(y) > abs(x), kQuarterTurn - angle, angle);
  return copy_sign(select(x < 0.0F, 2.0F * kQuarterTurn - angle, angle), y);
}

}  // namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE
