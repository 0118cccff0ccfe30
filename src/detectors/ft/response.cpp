#include "detectors/ft/response.hpp"

namespace hitweave::ft {
namespace {

/// PandaRoot's straw model for Ar/CO2 80/20 at 2 bar, carried on to the wire and to the wall.
math::Curve panda_drift_curve() {
  return {{9.4, 20, 30, 40, 60, 80, 100, 130, 160, 200, 225},
          {0, 0.038, 0.099, 0.150, 0.225, 0.279, 0.322, 0.379, 0.424, 0.474, 0.505}};
}

/// Sigma against the drift radius, both in cm.
math::Curve panda_resolution() {
  math::Curve sigma{{0, 0.1, 0.2, 0.3, 0.4}, {168, 129, 101, 80, 65}};
  for (double& micrometres : sigma.y) micrometres *= 1e-4;
  return sigma;
}

}  // namespace

Response load_response(const Conditions& conditions, const Geometry& geometry) {
  const double radius = conditions.settings.number("straw.radius_cm");
  std::set<int> ids;
  for (const Layer& layer : geometry) {
    for (const Wire& wire : layer.wires) ids.insert(wire.id);
  }
  return {radius, straws::load_resolution(conditions, radius).value_or(panda_resolution()),
          straws::load_drift_curve(conditions, radius).value_or(panda_drift_curve()),
          straws::load_channels(conditions, ids)};
}

}  // namespace hitweave::ft
