#pragma once

#include "hitweave/reconstructor.hpp"
#include "math/curve.hpp"

namespace hitweave::ft {

/// The dipole's By(z), in tesla, as the conditions give it. It is 0 beyond the ends of a table.
math::Curve load_field(const Conditions& conditions);

/// The integral of `function` from `from` to `to`, by the midpoint rule on a grid fine enough for any map.
template <class Function>
double integrate(double from, double to, Function function) {
  constexpr int kIntervals = 512;
  const double width = (to - from) / kIntervals;
  double sum = 0;
  for (int i = 0; i < kIntervals; ++i) sum += function(from + (i + 0.5) * width);
  return sum * width;
}

}  // namespace hitweave::ft
