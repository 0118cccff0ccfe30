#include "physics/field.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace hitweave::physics {
namespace {

/// The node before a place that lies within the nodes, and how far the place is towards the next.
struct Bracket {
  std::size_t node;
  double share;
};

Bracket bracket_of(const std::vector<double>& nodes, double at) {
  // Most grids are even, and then the first guess is right.
  const std::size_t last = nodes.size() - 2;
  const double guess = (at - nodes.front()) / (nodes.back() - nodes.front()) * static_cast<double>(last + 1);
  std::size_t node = std::min(static_cast<std::size_t>(guess), last);
  if (at < nodes[node] || at > nodes[node + 1])
    node = std::upper_bound(nodes.begin() + 1, nodes.end() - 1, at) - nodes.begin() - 1;
  return {node, (at - nodes[node]) / (nodes[node + 1] - nodes[node])};
}

}  // namespace

bool FieldMap::is_mirrored(int axis) const {
  return axis == 0 ? symmetry != Symmetry::none
                   : axis == 1 && (symmetry == Symmetry::dipole || symmetry == Symmetry::solenoid);
}

Vector3 FieldMap::at(Vector3 point) const {
  // Maps follow each other along z, so a plane that two of them share belongs to the later one.
  if (!(point[2] >= nodes[2].front() && point[2] < nodes[2].back())) return {};
  std::array<double, 3> sign{1, 1, 1};
  std::array<Bracket, 3> cell{};
  for (int axis = 0; axis < 3; ++axis) {
    if (is_mirrored(axis) && point[axis] < 0) sign[axis] = -1;
    const double place = sign[axis] * point[axis];
    if (!(place >= nodes[axis].front() && place <= nodes[axis].back())) return {};
    cell[axis] = bracket_of(nodes[axis], place);
  }
  Vector3 field{};
  for (const std::size_t i : {0, 1}) {
    for (const std::size_t j : {0, 1}) {
      const double weight = (i == 0 ? 1 - cell[0].share : cell[0].share) * (j == 0 ? 1 - cell[1].share : cell[1].share);
      const auto* pair =
          &tesla[((cell[0].node + i) * nodes[1].size() + cell[1].node + j) * nodes[2].size() + cell[2].node];
      for (int axis = 0; axis < 3; ++axis)
        field[axis] += weight * (pair[0][axis] + cell[2].share * (double{pair[1][axis]} - pair[0][axis]));
    }
  }
  if (symmetry == Symmetry::dipole) return {field[0] * sign[0] * sign[1], field[1], field[2] * sign[1]};
  return {field[0] * sign[0], field[1] * sign[1], field[2]};
}

Vector3 Field::at(const Vector3& point) const {
  Vector3 sum{};
  for (const FieldMap& map : maps) {
    const Vector3 own = map.at(point);
    for (int axis = 0; axis < 3; ++axis) sum[axis] += own[axis];
  }
  return sum;
}

void Field::scale(double factor) {
  for (FieldMap& map : maps) {
    for (std::array<float, 3>& node : map.tesla) {
      for (float& tesla : node) tesla = static_cast<float>(tesla * factor);
    }
  }
}

math::Curve Field::by_on_axis() const {
  constexpr double kEdgeCm = 1e-3;  // over which the step at a map's end is drawn
  std::set<double> places;
  for (const FieldMap& map : maps) {
    places.insert(map.nodes[2].begin(), map.nodes[2].end());
    places.insert({map.nodes[2].front() - kEdgeCm, map.nodes[2].back() - kEdgeCm});
  }
  math::Curve by{{places.begin(), places.end()}, {}};
  for (const double z : by.x) by.y.push_back(at({0, 0, z})[1]);
  return by;
}

FieldMap dipole_along_z(const math::Curve& by) {
  // The curve may have steps. Means over short stretches keep its integral, and give it a slope everywhere.
  constexpr double kStretchCm = 1;
  constexpr int kSamples = 16;
  constexpr double kFarCm = 2000;
  const auto mean_around = [&](double z) {
    double sum = 0;
    for (int i = 0; i < kSamples; ++i) sum += by(z + kStretchCm * ((i + 0.5) / kSamples - 0.5));
    return sum / kSamples;
  };
  FieldMap map{{{{-kFarCm, kFarCm}, {-kFarCm, kFarCm}, {}}}, {}};
  const auto stretches_to = [&](double z) { return static_cast<int>(std::clamp(z, -kFarCm, kFarCm) / kStretchCm); };
  math::Curve means;
  for (int i = stretches_to(by.x.front()) - 3; i <= stretches_to(by.x.back()) + 3; ++i) {
    means.x.push_back(i * kStretchCm);
    means.y.push_back(mean_around(i * kStretchCm));
  }
  map.nodes[2] = means.x;
  map.sample([&](const Vector3& point) {
    const double slope = (means(point[2] + kStretchCm) - means(point[2] - kStretchCm)) / (2 * kStretchCm);
    return Vector3{0, means(point[2]), point[1] * slope};
  });
  return map;
}

}  // namespace hitweave::physics
