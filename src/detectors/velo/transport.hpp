#pragma once

// A particle's way through the sensors, and the pixels that it lights.

#include <vector>

#include "detectors/velo/flood_fill.hpp"
#include "detectors/velo/generator.hpp"

namespace hitweave::velo {

class Transport {
 public:
  explicit Transport(const Model& model);

  struct Fate {
    int crossings = 0;
    bool was_absorbed = false;
  };

  /// Appends its pixels.
  Fate follow(const Particle& particle, math::Random& random, std::vector<Pixel>& pixels) const;

 private:
  struct Line {
    double x, y, z, tx, ty;
  };

  /// Whether the line crosses the sensor.
  bool light(int sensor, const Line& line, math::Random& random, std::vector<Pixel>& pixels) const;

  Model model_;
  std::vector<int> by_z_;
};

}  // namespace hitweave::velo
