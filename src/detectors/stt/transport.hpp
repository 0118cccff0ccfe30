#pragma once

#include <array>
#include <vector>

#include "detectors/stt/geometry.hpp"
#include "math/random.hpp"

namespace hitweave::stt {

using Vector = std::array<double, 3>;

struct Pion {
  Vector position, direction;
  double p;
  int charge;
  double time = 0;
};

/// A particle's closest approach to a wire.
struct Crossing {
  int straw;
  double radius, time;
};

struct Transport {
  const Geometry& geometry;
  double straw_radius, bz;
  double material;  // a factor on scattering and energy loss

  /// Follows a pion until it leaves or stops. A looper may cross one straw several times.
  [[nodiscard]] std::vector<Crossing> crossings_of(Pion pion, math::Random& random) const;
};

}  // namespace hitweave::stt
