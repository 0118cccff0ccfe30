#pragma once

#include "detectors/ft/geometry.hpp"
#include "hitweave/settings.hpp"
#include "physics/extrapolation.hpp"

namespace hitweave::ft {

/// Each unit of a track's looseness adds this share to the variance of its scattering.
inline constexpr double kScatteringPerLooseness = 0.1;

/// What stands in a particle's way, as the fit, the simulator and the extrapolation all take it.
struct Material {
  double layer_x0, gap_x0_per_cm;
  double pipe_x0, vertex_detector_x0, gem_x0;
  double loss_gev_per_x0;
  double mass_gev;
  double scattering_per_x0;

  explicit Material(const Settings& settings);

  /// The sheets before the first layer, for a particle that leaves the target at this slope.
  [[nodiscard]] std::vector<physics::Matter::Sheet> upstream(double slope) const;

  /// Those, and the layers.
  [[nodiscard]] physics::Matter in_the_way(const Geometry& geometry, double slope) const;
};

}  // namespace hitweave::ft
