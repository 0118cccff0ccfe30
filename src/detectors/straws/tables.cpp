#include "detectors/straws/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/conditions.hpp"

namespace hitweave::straws {

using Need = ColumnSpec::Need;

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
  files["drift.curve"] = {{"time_ns", Type::float64, Need::required, {"drift_time_ns"}}, {"radius_cm", Type::float64}};
  files["drift.offsets"] = {straw, {"offset_ns", Type::float64, Need::required, {"time_offset_ns", "t0_ns"}}};
  return files;
}

std::optional<math::Curve> load_drift_curve(const Conditions& conditions, double straw_radius) {
  const Table* table = table_in(conditions, "drift.curve");
  if (table == nullptr) return std::nullopt;
  math::Curve curve = math::curve_from(*table, "time_ns", "radius_cm");
  if (curve.x.size() < 2 || curve.y.front() < 0 || !std::is_sorted(curve.y.begin(), curve.y.end())) {
    throw InputError(table->name + ": the radius must rise with time from 0 or more, over at least two rows");
  }
  if (curve.y.back() > 2 * straw_radius) {
    throw InputError(fmt::format("drift.curve reaches a radius of {} cm, far outside the straw; is it in millimetres?",
                                 curve.y.back()));
  }
  return curve;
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
