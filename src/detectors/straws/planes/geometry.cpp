#include "detectors/straws/planes/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/conditions.hpp"
#include "detectors/straws/planes/example_stand.hpp"
#include "detectors/straws/planes/model.hpp"
#include "detectors/straws/tables.hpp"
#include "math/elementary.hpp"

namespace hitweave::straws::planes {
namespace {

using math::cross;
using math::dot;
using math::length;
using math::plus;
using math::times;
using math::unit;

/// Wires that differ by less are parallel.
constexpr double kParallelRad = 0.01;

struct DrawnStraw {
  int id;
  Vector3 centre, direction;
  double half_length, radius;
};
using DrawnLayer = std::vector<DrawnStraw>;

Table source_table(const Conditions& conditions) {
  if (const Table* given = table_in(conditions, "geometry")) return *given;
  if (!conditions.settings.flag("example_stand")) throw InputError("straws needs a geometry; add --geometry FILE");
  return example_stand();
}

DrawnStraw straw_in(const Row& row) {
  constexpr double kLeastRadiusCm = 0.05, kMostRadiusCm = 2.5, kFarthestCm = 1e5;
  const DrawnStraw straw{row.integer("straw", 0, kMaxStrawId),
                         {row.number("x_cm"), row.number("y_cm"), row.number("z_cm")},
                         {row.number("dir_x"), row.number("dir_y"), row.number_or("dir_z", 0)},
                         row.number("half_length_cm"),
                         row.number("radius_cm")};
  if (!(length(straw.direction) > 1e-6)) row.fail("the wire has no direction");
  if (straw.half_length <= 0) row.fail("a straw's length must be positive");
  if (length(straw.centre) + straw.half_length > kFarthestCm) row.fail("the straw is over a kilometre from the origin");
  if (straw.radius < kLeastRadiusCm || straw.radius > kMostRadiusCm) {
    row.fail(fmt::format("radius_cm must be from {} to {}, not {}; for millimetres, name the columns x_mm and so on",
                         kLeastRadiusCm, kMostRadiusCm, straw.radius));
  }
  return straw;
}

/// Each layer's straws go by their ids, so that the order of the rows changes nothing.
std::map<int, DrawnLayer> layers_in(const Table& table) {
  std::map<int, DrawnLayer> layers;
  std::set<int> ids;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    const Row row(table, i);
    const DrawnStraw straw = straw_in(row);
    layers[row.integer("layer", 0, kMaxStrawId)].push_back(straw);
    if (!ids.insert(straw.id).second) row.fail(fmt::format("straw {} is there twice", straw.id));
    if (ids.size() > kMaxRankedStraws) row.fail(fmt::format("the limit is {} straws", kMaxRankedStraws));
    if (layers.size() > kMaxPlanes) row.fail(fmt::format("the limit is {} layers", kMaxPlanes));
  }
  if (layers.empty()) throw InputError(table.name + " has no rows");
  for (auto& [label, straws] : layers) std::ranges::sort(straws, {}, &DrawnStraw::id);
  return layers;
}

Vector3 pointing_like(const Vector3& own, const Vector3& other) { return dot(own, other) < 0 ? times(-1, own) : own; }

/// In the drawing's frame, and without its wires. A layer of one straw has no normal yet.
WirePlane plane_of(int label, const DrawnLayer& straws) {
  // Either sense of a direction is the same wire. These choose one, and no usual direction is across them.
  constexpr Vector3 kUpward{0.13, 0.99, 0.05}, kForward{0.05, 0.13, 0.99};
  WirePlane plane{label, straws.front().radius, {}, {}, {}, {}, {}};
  for (const DrawnStraw& straw : straws) {
    plane.along = plus(plane.along, 1, pointing_like(unit(straw.direction), straws.front().direction));
    plane.centre = plus(plane.centre, 1 / static_cast<double>(straws.size()), straw.centre);
  }
  plane.along = pointing_like(unit(plane.along), kUpward);
  const auto offset = [&](const DrawnStraw& own) {
    return math::across(plus(own.centre, -1, plane.centre), plane.along);
  };
  const Vector3 outermost = offset(std::ranges::max(straws, {}, [&](const auto& own) { return length(offset(own)); }));
  if (length(outermost) < plane.radius / 2) return plane;
  Vector3 row{};
  for (const DrawnStraw& straw : straws) row = plus(row, dot(offset(straw), outermost), offset(straw));
  plane.normal = pointing_like(unit(cross(row, plane.along)), kForward);
  return plane;
}

class GeometryBuilder {
 public:
  explicit GeometryBuilder(const Table& table) : drawn_(layers_in(table)) {
    geometry_.name = table.name;
    for (const auto& [label, straws] : drawn_) geometry_.layers.push_back(plane_of(label, straws));
  }

  Geometry build(const Conditions& conditions) {
    choose_frame();
    std::set<int> labels;
    for (WirePlane& plane : geometry_.layers) {
      labels.insert(plane.label);
      add_wires(plane);
      refuse_overlaps(plane);
    }
    const std::map<int, Move> moves = load_alignment(conditions, labels);
    for (WirePlane& plane : geometry_.layers)
      place(plane, moves.contains(plane.label) ? moves.at(plane.label) : Move());
    return geometry_;
  }

 private:
  [[noreturn]] void fail(const WirePlane& plane, std::string_view cause) const {
    throw InputError(fmt::format("{}, layer {}: {}", geometry_.name, plane.label, cause));
  }

  void choose_frame() {
    constexpr double kLeastCosine = 0.5;
    constexpr double kRounding = 1e-5;
    std::vector<WirePlane>& planes = geometry_.layers;
    Vector3 z{};
    geometry_.origin = {};
    for (const WirePlane& plane : planes) {
      z = plus(z, 1, pointing_like(plane.normal, z));
      geometry_.origin = plus(geometry_.origin, 1 / static_cast<double>(planes.size()), plane.centre);
    }
    if (length(z) == 0) throw InputError(geometry_.name + " has no layer of more than one straw, and so no planes");
    z = unit(z);
    if (std::hypot(z[0], z[1]) < kRounding) z = {0, 0, 1};
    for (WirePlane& plane : planes) {
      const Vector3 normal = length(plane.normal) > 0 ? pointing_like(plane.normal, z) : math::across(z, plane.along);
      if (dot(normal, z) < kLeastCosine) fail(plane, "it stands at over 60 degrees to the other planes");
      plane.normal = unit(normal);
      plane.across = cross(plane.along, plane.normal);
    }
    std::ranges::stable_sort(planes, {}, [&](const WirePlane& plane) { return dot(plane.centre, z); });
    const Vector3 y = unit(math::across(planes.front().along, z));
    geometry_.axes = {cross(y, z), y, z};
    geometry_.is_projection = std::ranges::all_of(
        planes, [&](const WirePlane& plane) { return length(cross(plane.along, y)) < kParallelRad; });
  }

  /// With u from the plane's centre, for now.
  void add_wires(WirePlane& plane) const {
    constexpr double kMostDepth = 0.25;  // radii
    for (const DrawnStraw& straw : drawn_.at(plane.label)) {
      const Vector3 direction = pointing_like(unit(straw.direction), plane.along);
      const Vector3 offset = plus(straw.centre, -1, plane.centre);
      const double v = dot(offset, plane.along);
      const double lean = dot(direction, plane.across);
      const double depth = dot(offset, plane.normal);
      const auto refuse = [&](const std::string& fault) {
        fail(plane, fmt::format("straw {} {}. A layer is one row of parallel straws of one radius, so a double layer "
                                "is two",
                                straw.id, fault));
      };
      if (length(cross(direction, plane.along)) > kParallelRad) refuse("is not parallel to the others");
      if (std::abs(depth) > kMostDepth * plane.radius)
        refuse(fmt::format("is {:.2g} cm off the plane", std::abs(depth)));
      if (!is_same_radius(straw.radius, plane.radius)) refuse("has another radius than the first");
      plane.wires.push_back(
          {straw.id, dot(offset, plane.across) - lean * v, lean, depth, v - straw.half_length, v + straw.half_length});
    }
    // Halves of a split straw have the same u but for rounding, which must not decide their order.
    std::ranges::sort(plane.wires, {},
                      [](const Wire& own) { return std::tuple(std::round(own.u * 1000 + 0.13), own.id); });
  }

  void refuse_overlaps(const WirePlane& plane) const {
    constexpr double kLeastPitch = 1.8;  // radii
    for (std::size_t i = 1; i < plane.wires.size(); ++i) {
      const Wire& a = plane.wires[i - 1];
      const Wire& b = plane.wires[i];
      if (b.u - a.u > kLeastPitch * plane.radius ||
          std::min(a.v_high, b.v_high) - std::max(a.v_low, b.v_low) < plane.radius)
        continue;
      fail(plane, fmt::format("straws {} and {} are {:.3g} cm apart, but have a radius of {} cm. Is radius_cm a "
                              "diameter, or in another unit?",
                              a.id, b.id, b.u - a.u, plane.radius));
    }
  }

  /// Aligns a plane, and takes it into the stand's frame.
  void place(WirePlane& plane, const Move& move) const {
    plane.along = plus(times(math::cos(move.turn_rad), plane.along), math::sin(move.turn_rad), plane.across);
    plane.across = cross(plane.along, plane.normal);
    plane.centre = plus(plus(plane.centre, move.shift_cm, plane.across), move.depth_cm, plane.normal);
    plane.centre = plus(plane.centre, -1, geometry_.origin);
    for (Vector3* own : {&plane.across, &plane.along, &plane.normal, &plane.centre})
      *own = {dot(*own, geometry_.axes[0]), dot(*own, geometry_.axes[1]), dot(*own, geometry_.axes[2])};
    for (Wire& wire : plane.wires) wire.u += dot(plane.centre, plane.across);
  }

  std::map<int, DrawnLayer> drawn_;
  Geometry geometry_{};
};

}  // namespace

Vector3 WirePlane::crossed_at(const Vector3& point, const Vector3& direction) const {
  return plus(point, dot(plus(centre, -1, point), normal) / dot(direction, normal), direction);
}

std::set<int> Geometry::ids() const {
  std::set<int> all;
  for (const WirePlane& layer : layers) {
    for (const Wire& wire : layer.wires) all.insert(wire.id);
  }
  return all;
}

Vector3 Geometry::in_drawing(const Vector3& direction) const {
  return plus(plus(times(direction[0], axes[0]), direction[1], axes[1]), direction[2], axes[2]);
}

Geometry load_geometry(const Conditions& conditions) {
  return GeometryBuilder(source_table(conditions)).build(conditions);
}

Table geometry_table(const Conditions& conditions, bool /*per_channel*/) {
  load_geometry(conditions);
  return source_table(conditions);
}

}  // namespace hitweave::straws::planes
