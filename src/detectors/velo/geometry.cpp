#include "detectors/velo/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/conditions.hpp"

namespace hitweave::velo {
namespace {

/// Each of the 26 stations has a module on either side of the beam, the second 12.5 mm behind the first.
Table nominal_sensors() {
  constexpr std::array kStationZ{-287.5, -262.5, -237.5, -212.5, -137.5, -62.5, -37.5, -12.5, 12.5,
                                 37.5,   62.5,   87.5,   112.5,  137.5,  162.5, 187.5, 212.5, 237.5,
                                 262.5,  312.5,  387.5,  487.5,  587.5,  637.5, 687.5, 737.5};
  // Sensors are turned by 45 degrees. Those that face upstream lie before their module, the others behind it.
  struct Placement {
    int xx, xy, yx, yy, zz;
    double x, y;
  };
  constexpr std::array<Placement, 4> kInModule{{{-1, 1, 1, 1, -1, 12.93298, -40.0576},
                                                {1, 1, -1, 1, 1, -26.33973, -20.54145},
                                                {-1, 1, -1, -1, 1, -9.95606, 17.16855},
                                                {1, 1, 1, -1, -1, -49.93588, -3.0547}}};
  Table table{"geometry", {{"sensor", Type::int32}}};
  for (const char* name : lhcb::kTransformNames) table.columns.emplace_back(name, Type::float64);
  for (int sensor = 0; sensor < kSensors; ++sensor) {
    const Placement& own = kInModule.at(sensor % 4);
    const int second = sensor / 4 % 2;
    const double side = second == 0 ? 1 : -1;
    const double turn = side * std::sqrt(0.5);
    auto column = table.columns.begin();
    (column++)->push_back(sensor);
    for (const double value :
         {turn * own.xx, turn * own.xy, 0.0, turn * own.yx, turn * own.yy, 0.0, 0.0, 0.0, 1.0 * own.zz, side * own.x,
          side * own.y, kStationZ.at(sensor / 8) + 12.5 * second + 0.581 * own.zz})
      (column++)->push_back(value);
  }
  return table;
}

/// The columns on either side of a gap between two chips are two and a half times as wide.
Table nominal_columns() {
  const auto width = [](int column) { return column > 0 && column < 767 && (column + 1) % 256 < 2 ? 0.1375 : 0.055; };
  Table table{"columns", {{"col", Type::int32}, {"centre_mm", Type::float64}, {"step_mm", Type::float64}}};
  double edge = 0;
  for (int column = 0; column < lhcb::kColumns; edge += width(column++)) {
    table.columns[0].push_back(column);
    table.columns[1].push_back(std::round((edge + width(column) / 2) * 1e6) / 1e6);
    table.columns[2].push_back((width(column) + width(column + 1)) / 2);
  }
  return table;
}

/// Runs `take(row, index)` for a table that must have each index below `count` once.
template <class Take>
void for_each_index(const Table& table, const char* name, int count, Take take) {
  std::vector<bool> seen(count);
  for (std::size_t i = 0; i < table.rows(); ++i) {
    const Row row(table, i);
    const int index = row.integer(name, 0, count - 1);
    if (seen[index]) row.fail(fmt::format("{} {} is there twice", name, index));
    seen[index] = true;
    take(row, index);
  }
  const auto missing = std::find(seen.begin(), seen.end(), false);
  if (missing != seen.end()) throw InputError(fmt::format("{} lacks {} {}", table.name, name, missing - seen.begin()));
}

void mask_pixels(int sensor, std::pair<int, int> columns, std::pair<int, int> rows, Constants& constants) {
  int& page = constants.model.mask_page[sensor];
  if (page < 0) {
    page = static_cast<int>(constants.masks.size() / kSuperPixels);
    constants.masks.resize(constants.masks.size() + kSuperPixels);
  }
  for (int x = columns.first; x < columns.second; ++x) {
    for (int y = rows.first; y < rows.second; ++y)
      constants.masks[page * kSuperPixels + x / 2 * lhcb::kSuperRows + y / 4] |= 1 << (x % 2 * 4 + y % 4);
  }
}

void add_masks(const Table& table, Constants& constants) {
  const bool names_modules = table.find("sensor") == nullptr;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    const Row row(table, i);
    const auto range_of = [&](const char* name, int size) {
      const int own = table.find(name) == nullptr ? -1 : row.integer(name, -1, size - 1);
      return own < 0 ? std::pair(0, size) : std::pair(own, own + 1);
    };
    const int count = names_modules ? lhcb::kSensorsPerModule : 1;
    const int first = count * row.integer(names_modules ? "module" : "sensor", 0, kSensors / count - 1);
    for (int sensor = first; sensor < first + count; ++sensor)
      mask_pixels(sensor, range_of("col", lhcb::kColumns), range_of("row", lhcb::kRows), constants);
  }
}

/// The pixels in the lowest run of lit rows.
std::uint8_t lower_piece(int pixels) {
  const int rows = (pixels | pixels >> 4) & 15;
  const int lowest_run = rows & ~(rows + (rows & -rows));
  return static_cast<std::uint8_t>(pixels & lowest_run * 0x11);
}

Table source_table(const Conditions& conditions, bool of_columns) {
  const Table* given = table_in(conditions, of_columns ? "columns" : "geometry");
  return given != nullptr ? *given : (of_columns ? nominal_columns() : nominal_sensors());
}

}  // namespace

bool Constants::is_masked(int sensor) const {
  const std::ptrdiff_t page = model.mask_page[sensor];
  return page >= 0 && std::all_of(masks.begin() + page * kSuperPixels, masks.begin() + (page + 1) * kSuperPixels,
                                  [](std::uint8_t hitmap) { return hitmap == 0xFF; });
}

Constants build_model(const Conditions& conditions) {
  Constants constants{};
  Model& model = constants.model;
  for_each_index(source_table(conditions, false), "sensor", kSensors, [&](const Row& row, int sensor) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::array names{3 * axis, 3 * axis + 1, 9 + axis};
      for (int i = 0; i < 3; ++i)
        model.transform[axis][i][sensor] = static_cast<float>(row.number(lhcb::kTransformNames[names.at(i)]));
    }
  });
  for_each_index(source_table(conditions, true), "col", lhcb::kColumns, [&](const Row& row, int column) {
    model.column_centre[column] = static_cast<float>(row.number("centre_mm"));
    model.column_step[column] = static_cast<float>(row.number("step_mm"));
  });
  for (int pixels = 0; pixels < 256; ++pixels) model.lower_piece[pixels] = lower_piece(pixels);
  std::ranges::fill(model.mask_page, -1);
  if (const Table* mask = table_in(conditions, "mask")) add_masks(*mask, constants);
  return constants;
}

Table geometry_table(const Conditions& conditions, bool per_channel) {
  build_model(conditions);  // refuses a bad geometry
  Table table = source_table(conditions, per_channel);
  table.name = "geometry";
  return table;
}

}  // namespace hitweave::velo
