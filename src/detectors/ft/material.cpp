#include "detectors/ft/material.hpp"

#include "detectors/ft/layout.hpp"
#include "physics/material.hpp"

namespace hitweave::ft {

// Hits measure the track anew in each station, so that is the thickness for Highland's logarithm.
Material::Material(const Settings& settings)
    : layer_x0(settings.number("material.layer_x0")),
      gap_x0_per_cm(settings.number("material.gap_x0_per_m") / 100),
      loss_gev_per_x0(settings.number("material.loss_gev_per_x0")),
      mass_gev(settings.number("material.mass_gev")),
      scattering_per_x0(physics::scattering_per_x0(kStationLayers * layer_x0)) {}

}  // namespace hitweave::ft
