#pragma once

#include "detectors/ft/geometry.hpp"
#include "detectors/straws/tables.hpp"
#include "math/curve.hpp"

namespace hitweave::ft {

/// How the straws answer a passing particle.
struct Response {
  double straw_radius;
  math::Curve sigma_of_radius;  // cm
  math::Curve radius_of_time;
  straws::Channels channels;
};

Response load_response(const Conditions& conditions, const Geometry& geometry);

}  // namespace hitweave::ft
