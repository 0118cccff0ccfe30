#include "detectors/ft/material.hpp"

#include <algorithm>

#include "detectors/ft/layout.hpp"
#include "physics/material.hpp"

namespace hitweave::ft {

// Hits measure the track anew in each station, so that is the thickness for Highland's logarithm.
Material::Material(const Settings& settings)
    : layer_x0(settings.number("material.layer_x0")),
      gap_x0_per_cm(settings.number("material.gap_x0_per_m") / 100),
      pipe_x0(settings.number("material.pipe_x0")),
      vertex_detector_x0(settings.number("material.vertex_detector_x0")),
      gem_x0(settings.number("material.gem_x0")),
      loss_gev_per_x0(settings.number("material.loss_gev_per_x0")),
      mass_gev(settings.number("material.mass_gev")),
      scattering_per_x0(physics::scattering_per_x0(kStationLayers * layer_x0)) {}

std::vector<physics::Matter::Sheet> Material::upstream(double slope) const {
  constexpr double kPipeRadiusCm = 2;
  constexpr double kVertexDetectorCm = 15;
  constexpr double kLeastSlope = 0.02;  // below this a particle stays in the pipe's hole through the tracker
  const double grazing = std::max(slope, kLeastSlope);
  std::vector<physics::Matter::Sheet> sheets{{kPipeRadiusCm / grazing, pipe_x0 / grazing},
                                             {kVertexDetectorCm, vertex_detector_x0}};
  for (const double z : {117, 153, 189}) sheets.push_back({z, gem_x0});
  std::ranges::stable_sort(sheets, {}, &physics::Matter::Sheet::z);
  return sheets;
}

physics::Matter Material::in_the_way(const Geometry& geometry, double slope) const {
  physics::Matter matter{upstream(slope), gap_x0_per_cm, scattering_per_x0, loss_gev_per_x0, mass_gev};
  for (const Layer& layer : geometry) {
    if (!layer.wires.empty()) matter.sheets.push_back({layer.z, layer_x0});
  }
  std::ranges::stable_sort(matter.sheets, {}, &physics::Matter::Sheet::z);
  return matter;
}

}  // namespace hitweave::ft
