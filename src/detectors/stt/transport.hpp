#pragma once

#include <array>
#include <optional>
#include <vector>

#include "detectors/straws/signals.hpp"
#include "detectors/stt/geometry.hpp"
#include "detectors/stt/model.hpp"
#include "math/random.hpp"

namespace hitweave::stt {

using straws::Particle;
using straws::Vector;

/// A particle's closest approach to a wire.
struct Crossing {
  int straw;
  double radius, time;
};

struct Flight {
  std::vector<Crossing> crossings;  ///< a looper may cross one straw several times
  Particle at_first_crossing;
  std::optional<Particle> muon;  ///< to which a pion has decayed
};

struct Transport {
  const Geometry& geometry;
  double straw_radius, bz;
  Material material;
  double material_factor;
  bool has_decays;

  /// Follows a particle until it leaves, stops or decays.
  [[nodiscard]] Flight flight_of(Particle particle, math::Random& random) const;
};

}  // namespace hitweave::stt
