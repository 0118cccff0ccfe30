#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "hitweave/reconstructor.hpp"
#include "math/vector3.hpp"

namespace hitweave::straws::planes {

using math::Vector3;

/// As `Straw` in model.hpp. u counts from the stand's z axis, and v from the middle of the layer.
struct Wire {
  int id;
  double u, lean, depth;
  double v_low, v_high;
};

/// A layer in the stand's frame.
struct WirePlane {
  int label;
  double radius;
  Vector3 across, along, normal, centre;
  std::vector<Wire> wires;  // by u

  /// Where a line through a point goes through it.
  [[nodiscard]] Vector3 crossed_at(const Vector3& point, const Vector3& direction) const;
};

/// The stand's frame has its origin in the middle of the layers, its z across them, and its y along the first one's
/// wires.
struct Geometry {
  std::string name;
  std::vector<WirePlane> layers;  // by z
  std::array<Vector3, 3> axes;    // in the drawing's frame
  Vector3 origin;
  bool is_projection;  // all wires are parallel

  [[nodiscard]] std::set<int> ids() const;
  [[nodiscard]] Vector3 in_drawing(const Vector3& direction) const;
};

/// From the conditions' table of straws, or else the example; and with their alignment.
Geometry load_geometry(const Conditions& conditions);

/// The table behind `load_geometry`, which always has a row for each straw. It has no alignment.
Table geometry_table(const Conditions& conditions, bool per_channel);

}  // namespace hitweave::straws::planes
