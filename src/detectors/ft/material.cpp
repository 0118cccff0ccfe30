#include "detectors/ft/material.hpp"

#include <algorithm>
#include <cmath>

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

std::vector<Material::PipeSection> Material::pipe() const {
  // Its wall grows from 0.2 to 0.5 mm of titanium, and `pipe_x0` is that of the middle section.
  return {{23, 1, 0.7 * pipe_x0}, {117, 2, pipe_x0}, {290, 3.2, 1.75 * pipe_x0}};
}

std::vector<physics::Matter::Sheet> Material::discs() const {
  return {{15, vertex_detector_x0}, {117, gem_x0}, {153, gem_x0}, {189, gem_x0}};
}

std::vector<physics::Matter::Sheet> Material::upstream(double slope, double radius, double z) const {
  std::vector<physics::Matter::Sheet> sheets;
  double z_begin = -HUGE_VAL;
  for (const PipeSection& section : pipe()) {
    const auto is_within = [&](double at) { return at > std::max(z, z_begin) && at <= section.z_end; };
    const double crossing = z + (section.radius - radius) / slope;
    if (is_within(crossing)) sheets.push_back({crossing, section.x0 / slope, kPipeLossShare});
    for (const physics::Matter::Sheet& disc : discs()) {
      if (is_within(disc.z) && disc.z > crossing) sheets.push_back(disc);
    }
    z_begin = section.z_end;
  }
  return sheets;
}

physics::Matter Material::in_the_way(const Geometry& geometry, double slope) const {
  physics::Matter matter{{}, gap_x0_per_cm, scattering_per_x0, loss_gev_per_x0, mass_gev};
  // The slope is known only roughly, so it may have left through another section of the pipe.
  for (const auto& [factor, chance] : {std::pair(0.75, 0.2), {1.0, 0.6}, {1.25, 0.2}}) {
    for (const auto& [z, x0, loss_share] : upstream(factor * slope))
      matter.sheets.push_back({z, chance * x0, loss_share});
  }
  for (const Layer& layer : geometry) {
    if (!layer.wires.empty()) matter.sheets.push_back({layer.z, layer_x0});
  }
  std::ranges::stable_sort(matter.sheets, {}, &physics::Matter::Sheet::z);
  return matter;
}

}  // namespace hitweave::ft
