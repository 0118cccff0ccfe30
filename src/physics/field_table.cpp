#include "physics/field_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/conditions.hpp"

namespace hitweave::physics {
namespace {

constexpr std::array kPlaceColumns{"x_cm", "y_cm", "z_cm"};
constexpr std::array kFieldColumns{"bx_t", "by_t", "bz_t"};

int whole_or_zero(const Table& table, std::size_t row, const char* column, int highest) {
  return table.find(column) != nullptr ? Row(table, row).integer(column, 0, highest) : 0;
}

FieldMap map_from(const Table& table, const std::vector<std::size_t>& rows) {
  FieldMap map;
  map.symmetry =
      static_cast<Symmetry>(whole_or_zero(table, rows.front(), "symmetry", static_cast<int>(Symmetry::solenoid)));
  double points = 1;
  for (int axis = 0; axis < 3; ++axis) {
    std::set<double> places;
    for (const std::size_t row : rows) places.insert(Row(table, row).number(kPlaceColumns[axis]));
    if (places.size() < 2)
      throw InputError(fmt::format("{} needs at least two values of {} for a grid", table.name, kPlaceColumns[axis]));
    map.nodes[axis].assign(places.begin(), places.end());
    points *= static_cast<double>(places.size());
  }
  if (points > static_cast<double>(rows.size())) {
    throw InputError(fmt::format("{} is no whole grid: it has {} values of x, {} of y and {} of z, but only {} rows",
                                 table.name, map.nodes[0].size(), map.nodes[1].size(), map.nodes[2].size(),
                                 rows.size()));
  }
  map.tesla.resize(static_cast<std::size_t>(points));
  std::vector<bool> is_filled(map.tesla.size());
  for (const std::size_t index : rows) {
    const Row row(table, index);
    std::size_t node = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<double>& nodes = map.nodes[axis];
      node = node * nodes.size() + (std::ranges::lower_bound(nodes, row.number(kPlaceColumns[axis])) - nodes.begin());
    }
    if (is_filled[node]) row.fail("its point repeats an earlier row's");
    is_filled[node] = true;
    for (int axis = 0; axis < 3; ++axis) map.tesla[node][axis] = static_cast<float>(row.number(kFieldColumns[axis]));
  }
  return map;
}

std::vector<double> with_mirror_image(const FieldMap& map, int axis) {
  std::set<double> nodes(map.nodes[axis].begin(), map.nodes[axis].end());
  for (const double node : map.nodes[axis]) nodes.insert(map.is_mirrored(axis) ? -node : node);
  return {nodes.begin(), nodes.end()};
}

}  // namespace

Field field_from(const Table& table) {
  constexpr int kMostMaps = 100;
  for (const auto& names : {kPlaceColumns, kFieldColumns}) {
    for (const char* name : names) {
      if (table.find(name) == nullptr)
        throw InputError(fmt::format("{} has no column {}, which a field in three dimensions needs", table.name, name));
    }
  }
  if (table.rows() == 0) throw InputError(table.name + " has no rows");
  std::map<int, std::vector<std::size_t>> rows_of_map;
  for (std::size_t row = 0; row < table.rows(); ++row)
    rows_of_map[whole_or_zero(table, row, "map", kMostMaps)].push_back(row);
  Field field;
  for (const auto& [number, rows] : rows_of_map) field.maps.push_back(map_from(table, rows));
  return field;
}

Table table_of(const Field& field) {
  Table table{"field", {}};
  for (const char* name : kPlaceColumns) table.columns.emplace_back(name, Type::float64);
  for (const char* name : kFieldColumns) table.columns.emplace_back(name, Type::float32);
  Column numbers("map", Type::int32);
  for (std::size_t number = 0; number < field.maps.size(); ++number) {
    const FieldMap& map = field.maps[number];
    const double last_inside = std::nextafter(map.nodes[2].back(), -HUGE_VAL);
    FieldMap whole{{with_mirror_image(map, 0), with_mirror_image(map, 1), map.nodes[2]}, {}};
    whole.sample([&](const Vector3& point) {
      const Vector3 tesla = map.at({point[0], point[1], std::min(point[2], last_inside)});
      for (int axis = 0; axis < 3; ++axis) {
        table.columns[axis].push_back(point[axis]);
        table.columns[3 + axis].push_back(static_cast<float>(tesla[axis]) + 0.0F);
      }
      numbers.push_back(static_cast<int>(number));
      return tesla;
    });
  }
  if (field.maps.size() > 1) table.columns.push_back(std::move(numbers));
  return table;
}

}  // namespace hitweave::physics
