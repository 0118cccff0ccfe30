#pragma once

#include <cmath>
#include <cstdint>
#include <random>

#include "math/elementary.hpp"

namespace hitweave::math {

/// Random numbers for one simulated event. The standard fixes its engines but not its distributions,
/// so those are written here: a seed gives the same sample with every compiler.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t event) : engine_(seed * 0x9E3779B97F4A7C15ULL + event) {}

  /// In the open interval from 0 to 1.
  double uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  bool chance(double probability) { return uniform() < probability; }
  double exponential() { return -math::log(uniform()); }
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * math::cos(2 * kPi * uniform());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace hitweave::math
