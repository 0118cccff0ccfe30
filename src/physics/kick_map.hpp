#pragma once

#include <vector>

#include "physics/field.hpp"
#include "physics/kick_map_data.hpp"

namespace hitweave::physics {

struct Rectangle {
  double x_low, x_high, y_low, y_high;
};

/// The z of a plane, and of those that a track visits before and after it, which may be the plane itself.
struct Neighbours {
  double before, own, after;
};

/// Appends the cells of a plane's kick over an area, and returns where they lie. The kick has the sign of the way.
KickPlane add_kick_plane(const Field& field, const Neighbours& z, const Rectangle& area, std::vector<KickCell>& cells);

}  // namespace hitweave::physics
