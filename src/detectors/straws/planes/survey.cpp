#include "detectors/straws/planes/survey.hpp"

#include "detectors/straws/planes/geometry.hpp"
#include "detectors/straws/planes/model.hpp"

namespace hitweave::straws::planes {

Survey survey(const Conditions& conditions) {
  const Geometry geometry = load_geometry(conditions);
  Survey all{.layers = {},
             .track_parameters = geometry.is_projection ? 2 : kParameters,
             .widest_sigma = 0.3,
             .allow_for = [](Settings& /*settings*/, double /*sigma*/) {},
             .aligns_depth = true};
  for (const WirePlane& plane : geometry.layers) {
    Survey::Layer layer{plane.label, plane.radius, {}, plane.label, plane.across, plane.normal, plane.centre[2]};
    for (const Wire& wire : plane.wires) {
      layer.straws.push_back(wire.id);
      layer.rises.push_back((wire.u - math::dot(plane.centre, plane.across)) * plane.across[2]);
    }
    all.layers.push_back(layer);
  }
  return all;
}

}  // namespace hitweave::straws::planes
