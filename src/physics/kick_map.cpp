#include "physics/kick_map.hpp"

#include <algorithm>
#include <cmath>

#include "physics/units.hpp"

namespace hitweave::physics {
namespace {

/// Adds to each node's weight its part in the integral from `own` to `other` of a weight that falls from 1 to 0.
void add_slope(const std::vector<double>& nodes, double own, double other, std::vector<double>& weights) {
  for (std::size_t i = 0; i + 1 < nodes.size(); ++i) {
    const double low = std::max(nodes[i], std::min(own, other));
    const double high = std::min(nodes[i + 1], std::max(own, other));
    if (high <= low) continue;
    // Simpson's rule is exact for the product of two straight lines.
    for (const auto& [z, sixths] : {std::pair{low, 1.0}, {(low + high) / 2, 4.0}, {high, 1.0}}) {
      const double weight = (high - low) * sixths / 6 * (other - z) / (other - own);
      const double share = (z - nodes[i]) / (nodes[i + 1] - nodes[i]);
      weights[i] += weight * (1 - share);
      weights[i + 1] += weight * share;
    }
  }
}

/// A map's kick in GeV/c, as a map that is the same at any z near 0.
FieldMap kick_of(const FieldMap& map, const Neighbours& z) {
  std::vector<double> weights(map.nodes[2].size());
  add_slope(map.nodes[2], z.own, z.before, weights);
  add_slope(map.nodes[2], z.own, z.after, weights);
  const auto first = std::ranges::find_if(weights, [](double weight) { return weight != 0; }) - weights.begin();
  const double scale = std::copysign(kGevPerTeslaCm, z.after - z.before);
  FieldMap kick{{map.nodes[0], map.nodes[1], {-1, 1}}, {}, map.symmetry};
  for (std::size_t line = 0; line < map.tesla.size(); line += weights.size()) {
    Vector3 sum{};
    for (std::size_t i = first; i < weights.size() && weights[i] != 0; ++i) {
      for (int axis = 0; axis < 3; ++axis) sum[axis] += scale * weights[i] * map.tesla[line + i][axis];
    }
    kick.tesla.insert(kick.tesla.end(), 2,
                      {static_cast<float>(sum[0]), static_cast<float>(sum[1]), static_cast<float>(sum[2])});
  }
  return kick;
}

/// The planes that fit a cell best, by Gauss's rule with two points along each side.
KickCell cell_around(const Field& kick, double x, double y, double width, double height) {
  const double dx = width / std::sqrt(12.0);
  const double dy = height / std::sqrt(12.0);
  Vector3 mean{};
  Vector3 per_x{};
  Vector3 per_y{};
  for (const double right : {-1.0, 1.0}) {
    for (const double up : {-1.0, 1.0}) {
      const Vector3 value = kick.at({x + right * dx, y + up * dy, 0});
      for (int axis = 0; axis < 3; ++axis) {
        mean[axis] += value[axis] / 4;
        per_x[axis] += value[axis] * right / (4 * dx);
        per_y[axis] += value[axis] * up / (4 * dy);
      }
    }
  }
  // The far tails of a field would lead to denormal numbers, which are slow on a CPU.
  const auto narrow = [](double value) { return std::abs(value) < 1e-12 ? 0.0F : static_cast<float>(value); };
  return {{narrow(mean[1]), narrow(per_x[1]), narrow(per_y[1]), narrow(mean[0])},
          {narrow(per_x[0]), narrow(mean[2]), narrow(per_x[2]), narrow(per_y[2])}};
}

}  // namespace

KickPlane add_kick_plane(const Field& field, const Neighbours& z, const Rectangle& area, std::vector<KickCell>& cells) {
  Field kick;
  for (const FieldMap& map : field.maps) kick.maps.push_back(kick_of(map, z));
  const double width = (area.x_high - area.x_low) / kKickColumns;
  const double height = (area.y_high - area.y_low) / kKickRows;
  const double x_first = area.x_low + width / 2;
  const double y_first = area.y_low + height / 2;
  for (int row = 0; row < kKickRows; ++row) {
    for (int column = 0; column < kKickColumns; ++column)
      cells.push_back(cell_around(kick, x_first + column * width, y_first + row * height, width, height));
  }
  const auto narrow = [](double value) { return static_cast<float>(value); };
  return {.first_cell = static_cast<int>(cells.size()) - kKickCells,
          .x_first = narrow(x_first),
          .y_first = narrow(y_first),
          .width = narrow(width),
          .height = narrow(height),
          .per_width = narrow(1 / width),
          .per_height = narrow(1 / height),
          .columns_to_axis = narrow(-area.x_low / width),
          .rows_to_axis = narrow(-area.y_low / height),
          .centroid = narrow((z.before + z.after - 2 * z.own) / 3),
          .leaving_share = z.after == z.before ? 0 : narrow((z.after - z.own) / (z.after - z.before))};
}

}  // namespace hitweave::physics
