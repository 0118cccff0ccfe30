#pragma once

#include "hitweave/settings.hpp"

namespace hitweave::ft {

/// What stands in a particle's way, as the fit, the simulator and the extrapolation all take it.
struct Material {
  double layer_x0, gap_x0_per_cm;
  double loss_gev_per_x0;
  double mass_gev;
  double scattering_per_x0;

  explicit Material(const Settings& settings);
};

}  // namespace hitweave::ft
