#pragma once

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::physics {

/// A symmetric matrix, as its lower triangle row by row.
template <int kSize, class Number>
struct Covariance {
  static constexpr int kEntries = kSize * (kSize + 1) / 2;
  Number lower[kEntries];

  HITWEAVE_FN Number& operator()(int i, int j) { return lower[place_of(i, j)]; }
  HITWEAVE_FN const Number& operator()(int i, int j) const { return lower[place_of(i, j)]; }
  [[nodiscard]] HITWEAVE_FN Number variance(int i) const { return lower[place_of(i, i)]; }

 private:
  HITWEAVE_FN static constexpr int place_of(int i, int j) { return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }
};

/// A circle's parameters at a point on it: the offset to the left, the direction, and the curvature, which is positive
/// for a left turn.
namespace bend {
inline constexpr int kOffset = 0, kAngle = 1, kCurvature = 2;
}

/// What a helix has besides: z there, and pz over pT.
namespace dip {
inline constexpr int kZ = 0, kTanDip = 1;
}

}  // namespace hitweave::physics
