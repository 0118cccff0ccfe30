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
};

/// From two columns of a table, whose rows may be in any order.
Curve curve_from(const Table& table, std::string_view x, std::string_view y);

}  // namespace hitweave::math
