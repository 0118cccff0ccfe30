#pragma once

#include <map>
#include <set>

#include "ft/geometry.hpp"
#include "math/curve.hpp"

namespace hitweave::ft {

/// How the straws answer a passing particle.
struct Response {
  double straw_radius;
  math::Curve sigma_of_radius;  // cm
  math::Curve radius_of_time;
  std::map<int, double> time_offsets;
  std::set<int> masked;

  [[nodiscard]] double time_offset(int straw) const;
};

Response load_response(const Conditions& conditions, const Geometry& geometry);

}  // namespace hitweave::ft
