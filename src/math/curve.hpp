#pragma once

#include <string_view>
#include <vector>

#include "hitweave/table.hpp"

namespace hitweave::math {

/// Straight lines between points of increasing x, and constant beyond the ends.
struct Curve {
  std::vector<double> x;
  std::vector<double> y;

  double operator()(double at) const;

  /// From the first point to the last.
  [[nodiscard]] double integral() const;
};

/// The integral of `function` from `from` to `to`, by the midpoint rule on a fine grid.
template <class Function>
double integrate(double from, double to, Function function) {
  constexpr int kIntervals = 512;
  const double width = (to - from) / kIntervals;
  double sum = 0;
  for (int i = 0; i < kIntervals; ++i) sum += function(from + (i + 0.5) * width);
  return sum * width;
}

/// From two columns of a table, whose rows may be in any order.
Curve curve_from(const Table& table, std::string_view x, std::string_view y);

}  // namespace hitweave::math
