#include "detectors/ft/survey.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/ft/field.hpp"
#include "detectors/ft/material.hpp"
#include "detectors/ft/response.hpp"
#include "physics/units.hpp"

namespace hitweave::ft {
namespace {

void widen_roads(Settings& settings, double sigma) {
  constexpr double kSigmas = 4;
  constexpr const char* kKey = "find.line_tolerance_cm";
  settings.set(kKey,
               std::clamp(std::round(kSigmas * sigma * 100) / 100, settings.number(kKey), settings.at(kKey).highest));
}

}  // namespace

Survey survey(const Conditions& conditions) {
  const Geometry geometry = load_geometry(conditions);
  const Response response = load_response(conditions, geometry);
  const Material material(conditions.settings);
  const math::Curve field = load_dipole(conditions).on_axis;
  Survey all{{}, 4, 0.12, widen_roads, false, response.radius_of_time};
  for (int index = 0; index < kLayers; ++index) {
    const Layer& own = geometry[index];
    if (own.wires.empty()) continue;
    const double cosine = 1 / std::sqrt(1 + own.tilt * own.tilt);
    const double from = all.layers.empty() ? own.z : all.layers.front().z;
    const double bend =
        physics::kGevPerTeslaCm * math::integrate(from, own.z, [&](double z) { return field(z) * (own.z - z); });
    if (!all.layers.empty()) {
      all.layers.back().scattering =
          material.scattering_per_x0 * (material.layer_x0 + material.gap_x0_per_cm * (own.z - all.layers.back().z));
    }
    // The fit takes a double layer as one measurement, so both of its layers must keep one direction.
    Survey::Layer layer{index + 1, response.straw_radius, {}, index / 2, cosine, -own.tilt * cosine, own.z, bend};
    for (const Wire& wire : own.wires) layer.straws.push_back(wire.id);
    all.layers.push_back(layer);
    if (bend != 0) all.track_parameters = 5;
  }
  return all;
}

}  // namespace hitweave::ft
