#pragma once

#include <array>
#include <vector>

#include "detectors/ft/layout.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::ft {

struct Wire {
  int id;
  double u;  // x at y = 0
  double y_centre, y_reach;
};

struct Layer {
  double z = 0;
  double tilt = 0;          // dx/dy of the wires
  std::vector<Wire> wires;  // by u; empty if the geometry leaves this layer out
};

/// The layers in order along the beam.
using Geometry = std::array<Layer, kLayers>;

constexpr int slot_of(int layer) {
  return layer - layer % kStationLayers + static_cast<int>(kSlotsInStation >> (4 * (layer % kStationLayers)) & 15);
}
constexpr int view_of(int layer) { return slot_of(layer) / kViewLayers % 2; }

/// Of the angle between the vertical and wires with this tilt.
double cosine_of(double tilt);

/// From the conditions' table of layers or of straws, or else PANDA's; and with their alignment.
Geometry load_geometry(const Conditions& conditions);

/// The table behind `load_geometry`, or its expansion to a row for each straw. It has no alignment.
Table geometry_table(const Conditions& conditions, bool per_channel);

}  // namespace hitweave::ft
