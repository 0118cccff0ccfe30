#include "detectors/straws/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/conditions.hpp"

namespace hitweave::straws {

using Need = ColumnSpec::Need;

namespace {

math::Curve curve_for_straws(const Table& table, const char* x, const char* y, double straw_radius) {
  if (table.find(kStrawRadiusColumn) == nullptr) return math::curve_from(table, x, y);
  Table own{fmt::format("{}, for straws of radius {} cm,", table.name, straw_radius),
            {{x, Type::float64}, {y, Type::float64}}};
  for (std::size_t i = 0; i < table.rows(); ++i) {
    const Row row(table, i);
    if (!is_same_radius(row.number(kStrawRadiusColumn), straw_radius)) continue;
    for (Column& column : own.columns) column.push_back(row.number(column.name()));
  }
  return math::curve_from(own, x, y);
}

}  // namespace

ColumnSpec straw_column(Need need, bool lenient) {
  return {"straw", Type::int32, need, {"tube_id", "ftubeid", "straw_id"}, lenient};
}

Schema event_columns() {
  return {straw_column(Need::required, true),
          {"radius_cm", Type::float32, Need::alternative, {"isochrone_cm", "fisochrone_cm", "drift_radius_cm"}, true},
          {"drift_time_ns", Type::float32, Need::alternative, {}, true},
          {kStampColumn, Type::float64, Need::incidental, {"ftimestamp_ns", "time_ns"}, true}};
}

std::map<std::string, Schema> with_straw_files(std::map<std::string, Schema> files) {
  const ColumnSpec straw = straw_column(Need::required, false);
  files["mask"] = {straw};
  files["mask"].front().role = ColumnSpec::Role::selector;
  files["drift.curve"] = {{"time_ns", Type::float64, Need::required, {"drift_time_ns"}},
                          {"radius_cm", Type::float64},
                          {kStrawRadiusColumn, Type::float64, Need::optional}};
  files["drift.offsets"] = {straw, {"offset_ns", Type::float64, Need::required, {"time_offset_ns", "t0_ns"}}};
  return files;
}

Schema resolution_columns() {
  return {
      {"radius_cm", Type::float64}, {"sigma_um", Type::float64}, {kStrawRadiusColumn, Type::float64, Need::optional}};
}

Schema alignment_columns() {
  return {{"layer", Type::int32, Need::required, {"layer_id"}},
          {"shift_cm", Type::float64},
          {"turn_rad", Type::float64, Need::optional},
          {"depth_cm", Type::float64, Need::optional}};
}

bool is_same_radius(double a, double b) { return std::abs(a - b) <= 0.02 * std::max(a, b); }

std::optional<math::Curve> load_drift_curve(const Conditions& conditions, double straw_radius) {
  const Table* table = table_in(conditions, "drift.curve");
  if (table == nullptr) return std::nullopt;
  math::Curve curve = curve_for_straws(*table, "time_ns", "radius_cm", straw_radius);
  if (curve.x.size() < 2 || curve.y.front() < 0 || !std::is_sorted(curve.y.begin(), curve.y.end())) {
    throw InputError(table->name + ": the radius must rise with time from 0 or more, over at least two rows");
  }
  if (curve.y.back() > 2 * straw_radius) {
    throw InputError(fmt::format("drift.curve reaches a radius of {} cm, far outside the straw; is it in millimetres?",
                                 curve.y.back()));
  }
  return curve;
}

std::optional<math::Curve> load_resolution(const Conditions& conditions, double straw_radius) {
  const Table* table = table_in(conditions, "straw.resolution");
  if (table == nullptr) return std::nullopt;
  math::Curve sigma = curve_for_straws(*table, "radius_cm", "sigma_um", straw_radius);
  if (std::ranges::min(sigma.y) < 1) throw InputError(table->name + ": sigma_um must be at least 1");
  for (double& value : sigma.y) value *= 1e-4;
  return sigma;
}

std::map<int, Move> load_alignment(const Conditions& conditions, const std::set<int>& layers) {
  constexpr double kLargestShiftCm = 10;
  constexpr double kLargestTurnRad = 0.1;
  std::map<int, Move> moves;
  const Table* table = table_in(conditions, "alignment");
  for (std::size_t i = 0; table != nullptr && i < table->rows(); ++i) {
    const Row row(*table, i);
    const int layer = row.integer("layer", 0, kMaxStrawId);
    const Move move{row.number("shift_cm"), row.number_or("turn_rad", 0), row.number_or("depth_cm", 0)};
    if (!layers.contains(layer)) row.fail(fmt::format("the geometry has no layer {}", layer));
    if (std::max(std::abs(move.shift_cm), std::abs(move.depth_cm)) > kLargestShiftCm ||
        std::abs(move.turn_rad) > kLargestTurnRad)
      row.fail(fmt::format("the limits are a shift of {} cm and a turn of {} rad", kLargestShiftCm, kLargestTurnRad));
    if (!moves.emplace(layer, move).second) row.fail(fmt::format("layer {} is there twice", layer));
  }
  return moves;
}

double Channels::time_offset(int straw) const {
  const auto found = time_offsets.find(straw);
  return found == time_offsets.end() ? 0 : found->second;
}

Channels load_channels(const Conditions& conditions, const std::set<int>& ids) {
  Channels channels;
  const auto for_each_straw = [&](std::string_view key, auto take) {
    const Table* table = table_in(conditions, key);
    for (std::size_t i = 0; table != nullptr && i < table->rows(); ++i) {
      const Row row(*table, i);
      const int id = row.integer("straw", 0, kMaxStrawId);
      if (!ids.contains(id)) row.fail(fmt::format("the geometry has no straw {}", id));
      take(row, id);
    }
  };
  for_each_straw("mask", [&](const Row& /*row*/, int id) { channels.masked.insert(id); });
  for_each_straw("drift.offsets", [&](const Row& row, int id) {
    if (!channels.time_offsets.emplace(id, row.number("offset_ns")).second)
      row.fail(fmt::format("straw {} is there twice", id));
  });
  return channels;
}

}  // namespace hitweave::straws
