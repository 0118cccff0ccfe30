#pragma once

// The charged particles of proton collisions, as far as the VELO can tell them.

#include <vector>

#include "detectors/velo/tracks/workspace.hpp"
#include "math/random.hpp"

namespace hitweave::velo {

/// Lengths are in mm, and momenta in GeV.
struct Particle {
  enum class Origin : std::uint8_t { collision, beauty, strange };

  double x, y, z;
  double pt, eta, phi;
  Origin origin;
};

struct Collision {
  double x, y, z;
  std::vector<Particle> particles;
};

Collision collide(const tracks::Beam& beam, math::Random& random);

}  // namespace hitweave::velo
