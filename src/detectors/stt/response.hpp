#pragma once

#include "detectors/straws/tables.hpp"
#include "detectors/stt/geometry.hpp"
#include "math/curve.hpp"

namespace hitweave::stt {

/// How the straws answer a passing particle.
struct Response {
  double straw_radius, sigma;
  math::Curve radius_of_time;  // from 0 at the wire
  double time_at_wire;         // what the given curve had there; it counts as an offset of every straw
  straws::Channels channels;

  [[nodiscard]] double time_offset(int straw) const { return time_at_wire + channels.time_offset(straw); }
};

Response load_response(const Conditions& conditions, const Geometry& geometry);

}  // namespace hitweave::stt
