#pragma once

// What the trackers' Kalman filters have in common. Each keeps its own update: behind a dipole, stereo wires tie all
// five parameters together, while in a solenoid bend and dip separate.

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE {

/// The errors of a position, and of it with its slope, after position += lever * slope.
template <class Number>
HITWEAVE_FN void extrapolate(Number& of_position, Number& with_slope, Number of_slope, Number lever) {
  const Number moved = fused(lever, of_slope, with_slope);
  add_product(of_position, lever, with_slope + moved);
  with_slope = moved;
}

}  // namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE
