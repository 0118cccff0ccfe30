#include "detectors/ft/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "core/conditions.hpp"
#include "detectors/ft/panda_layers.hpp"
#include "detectors/straws/tables.hpp"
#include "math/elementary.hpp"

namespace hitweave::ft {
namespace {

class GeometryBuilder {
 public:
  /// Ids run over the full straws before the beam hole, the upper and then the lower short straws
  /// beside it, and the remaining full listed.
  void add_layer(const Row& row) {
    const double degrees = row.number("stereo_deg");
    if (std::abs(degrees) > 60) row.fail("stereo_deg must be within 60 of 0");
    Layer& layer = layer_of(row, math::tan(degrees * math::kDegree));
    const int columns = row.integer("n_columns", 1, kMaxStraws);
    const int hole_columns = row.number_or("hole_n_cols", 0) == 0 ? 0 : row.integer("hole_n_cols", 0, columns);
    const int hole_first = hole_columns == 0 ? 0 : row.integer("hole_first_col", 0, columns - hole_columns);
    const double first_x = row.number("x_col0_cm");
    const double pitch = row.number("dx_per_col_cm");
    if (pitch == 0) row.fail("dx_per_col_cm must not be 0");
    int id = row.integer("first_tube_id", 0, straws::kMaxStrawId);
    const auto add_columns = [&](int first, int last, double y, double half_length) {
      for (int column = first; column < last; ++column)
        add_wire(row, layer, id++, first_x + column * pitch, y, half_length);
    };
    add_columns(0, hole_first, 0, row.number("half_length_cm"));
    for (const double side : {1.0, -1.0}) {
      if (hole_columns == 0) break;
      add_columns(hole_first, hole_first + hole_columns, side * row.number("short_centre_abs_y_cm"),
                  row.number("short_half_length_cm"));
    }
    add_columns(hole_first + hole_columns, columns, 0, row.number("half_length_cm"));
  }

  void add_straw(const Row& row) {
    if (!(std::abs(row.number("dir_x")) < 2 * std::abs(row.number("dir_y")))) row.fail("the wire is far from vertical");
    Layer& layer = layer_of(row, row.number("dir_x") / row.number("dir_y"));
    const double y = row.number("y_cm");
    add_wire(row, layer, row.integer("straw", 0, straws::kMaxStrawId), row.number("x_cm") - y * layer.tilt, y,
             row.number("half_length_cm"));
  }

  Geometry finish(const std::string& origin) {
    double last_z = 0;
    std::array<int, kViews> layers_in_view{};
    for (int i = 0; i < kLayers; ++i) {
      Layer& layer = geometry_[i];
      if (layer.wires.empty()) continue;
      if (layer.z <= last_z) {
        throw InputError(fmt::format("{}: layer {} at z = {} is not behind the target and the layers before it", origin,
                                     i + 1, layer.z));
      }
      last_z = layer.z;
      ++layers_in_view[slot_of(i) / kViewLayers];
      // Halves of a split straw have the same u but for rounding, which must not decide their order.
      std::sort(layer.wires.begin(), layer.wires.end(), [](const Wire& a, const Wire& b) {
        return std::tuple(std::round(a.u * 1000 + 0.13), a.id) < std::tuple(std::round(b.u * 1000 + 0.13), b.id);
      });
    }
    for (int view = 0; view < kViews; ++view) {
      if (layers_in_view[view] >= 2) continue;
      throw InputError(fmt::format("{}: layers {} to {} must include at least two axial and two stereo layers", origin,
                                   view / 2 * kStationLayers + 1, (view / 2 + 1) * kStationLayers));
    }
    return geometry_;
  }

 private:
  Layer& layer_of(const Row& row, double tilt) {
    constexpr double kMostAxialTilt = 0.002;
    constexpr double kLeastStereoTilt = 0.02;
    constexpr double kSameZ = 0.01;
    constexpr double kSameTilt = 2e-4;
    const int index = row.integer("layer_id", 1, kLayers) - 1;
    if (view_of(index) == kAxial ? std::abs(tilt) > kMostAxialTilt : std::abs(tilt) < kLeastStereoTilt) {
      row.fail(fmt::format("layer {} must be {}: every 8 layers run 2 vertical, 4 stereo, 2 vertical", index + 1,
                           view_of(index) == kAxial ? "vertical" : "a stereo layer"));
    }
    Layer& layer = geometry_[index];
    if (layer.wires.empty()) layer = {row.number("z_cm"), tilt, {}};
    if (std::abs(layer.z - row.number("z_cm")) > kSameZ || std::abs(layer.tilt - tilt) > kSameTilt) {
      row.fail(fmt::format("z or the wire direction differs from earlier rows of layer {}", index + 1));
    }
    return layer;
  }

  void add_wire(const Row& row, Layer& layer, int id, double u, double y, double half_length) {
    if (half_length <= 0) row.fail("a straw's length must be positive");
    if (id > straws::kMaxStrawId) row.fail(fmt::format("straw ids must not exceed {}", straws::kMaxStrawId));
    if (!ids_.insert(id).second) row.fail(fmt::format("straw {} is there twice", id));
    if (ids_.size() > kMaxStraws) row.fail(fmt::format("the limit is {} straws", kMaxStraws));
    layer.wires.push_back({id, u, y, half_length * cosine_of(layer.tilt)});
  }

  Geometry geometry_;
  std::set<int> ids_;
};

Table source_table(const Conditions& conditions) {
  const Table* given = table_in(conditions, "geometry");
  return given != nullptr ? *given : panda_layers();
}

/// A layer turns about the beam.
void align(Layer& layer, const straws::Move& move) {
  const double tan = math::tan(move.turn_rad);
  const double tilt = (layer.tilt + tan) / (1 - layer.tilt * tan);
  for (Wire& wire : layer.wires) wire.u = (wire.u * cosine_of(layer.tilt) + move.shift_cm) / cosine_of(tilt);
  layer.tilt = tilt;
  layer.z += move.depth_cm;
}

Geometry drawn_geometry(const Conditions& conditions) {
  const Table table = source_table(conditions);
  GeometryBuilder builder;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    if (table.find("straw") != nullptr) {
      builder.add_straw({table, i});
    } else {
      builder.add_layer({table, i});
    }
  }
  return builder.finish(table.name);
}

}  // namespace

double cosine_of(double tilt) { return 1 / std::sqrt(1 + tilt * tilt); }

Geometry load_geometry(const Conditions& conditions) {
  Geometry geometry = drawn_geometry(conditions);
  std::set<int> present;
  for (int i = 0; i < kLayers; ++i) {
    if (!geometry[i].wires.empty()) present.insert(i + 1);
  }
  for (const auto& [layer, move] : straws::load_alignment(conditions, present)) align(geometry[layer - 1], move);
  return geometry;
}

Table geometry_table(const Conditions& conditions, bool per_channel) {
  const Geometry geometry = drawn_geometry(conditions);
  if (!per_channel) return source_table(conditions);
  std::vector<std::pair<const Wire*, int>> listed;
  for (int i = 0; i < kLayers; ++i) {
    for (const Wire& wire : geometry[i].wires) listed.emplace_back(&wire, i);
  }
  std::sort(listed.begin(), listed.end(), [](const auto& a, const auto& b) { return a.first->id < b.first->id; });
  Table table{"geometry", {{"straw", Type::int32}, {"layer_id", Type::int32}}};
  for (const char* name : {"x_cm", "y_cm", "z_cm", "dir_x", "dir_y", "half_length_cm"})
    table.columns.emplace_back(name, Type::float64);
  for (const auto& [wire, index] : listed) {
    const Layer& layer = geometry[index];
    const double cosine = cosine_of(layer.tilt);
    table["straw"].push_back(wire->id);
    table["layer_id"].push_back(index + 1);
    table["x_cm"].push_back(wire->u + wire->y_centre * layer.tilt);
    table["y_cm"].push_back(wire->y_centre);
    table["z_cm"].push_back(layer.z);
    table["dir_x"].push_back(layer.tilt * cosine);
    table["dir_y"].push_back(cosine);
    table["half_length_cm"].push_back(wire->y_reach / cosine);
  }
  return table;
}

}  // namespace hitweave::ft
