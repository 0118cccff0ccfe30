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

  /// Titanium takes 24 MeV in a radiation length (Particle Data Group), and the straws take 60.
  static constexpr double kPipeLossShare = 0.4;

  /// A part of the beam pipe, from the one before it on.
  struct PipeSection {
    double z_end, radius, x0;
  };
  [[nodiscard]] std::vector<PipeSection> pipe() const;

  /// The vertex detector and the GEM discs, which a particle within the pipe does not meet.
  [[nodiscard]] std::vector<physics::Matter::Sheet> discs() const;

  /// The sheets before the first layer, for a particle that moves away from the beam at this slope, from the target or
  /// from another place.
  [[nodiscard]] std::vector<physics::Matter::Sheet> upstream(double slope, double radius = 0, double z = 0) const;

  /// Those, and the layers.
  [[nodiscard]] physics::Matter in_the_way(const Geometry& geometry, double slope) const;
};

}  // namespace hitweave::ft
