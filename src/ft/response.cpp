#include "ft/response.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/conditions.hpp"

namespace hitweave::ft {
namespace {

math::Curve load_resolution(const Conditions& conditions) {
  math::Curve sigma{{0, 0.1, 0.2, 0.3, 0.4}, {168, 129, 101, 80, 65}};
  if (const Table* table = table_in(conditions, "straw.resolution")) {
    sigma = math::curve_from(*table, "radius_cm", "sigma_um");
    if (*std::min_element(sigma.y.begin(), sigma.y.end()) < 1)
      throw InputError(table->name + ": sigma_um must be at least 1");
  }
  for (double& value : sigma.y) value *= 1e-4;
  return sigma;
}

math::Curve load_drift_curve(const Conditions& conditions) {
  const Table* table = table_in(conditions, "drift.curve");
  // PandaRoot's straw model for Ar/CO2 80/20 at 2 bar, carried on to the wire and to the wall.
  if (table == nullptr) {
    return {{9.4, 20, 30, 40, 60, 80, 100, 130, 160, 200, 225},
            {0, 0.038, 0.099, 0.150, 0.225, 0.279, 0.322, 0.379, 0.424, 0.474, 0.505}};
  }
  math::Curve curve = math::curve_from(*table, "time_ns", "radius_cm");
  if (curve.x.size() < 2 || curve.y.front() < 0 || !std::is_sorted(curve.y.begin(), curve.y.end())) {
    throw InputError(table->name + ": the radius must rise with time from 0 or more, over at least two rows");
  }
  return curve;
}

}  // namespace

double Response::time_offset(int straw) const {
  const auto found = time_offsets.find(straw);
  return found == time_offsets.end() ? 0 : found->second;
}

Response load_response(const Conditions& conditions, const Geometry& geometry) {
  Response response{
      conditions.settings.number("straw.radius_cm"), load_resolution(conditions), load_drift_curve(conditions), {}, {}};
  if (table_in(conditions, "drift.curve") != nullptr && response.radius_of_time.y.back() > 2 * response.straw_radius) {
    throw InputError(fmt::format("drift.curve reaches a radius of {} cm, far outside the straw; is it in millimetres?",
                                 response.radius_of_time.y.back()));
  }
  std::set<int> ids;
  for (const Layer& layer : geometry) {
    for (const Wire& wire : layer.wires) ids.insert(wire.id);
  }
  const auto for_each_straw = [&](std::string_view key, auto take) {
    const Table* table = table_in(conditions, key);
    for (std::size_t i = 0; table != nullptr && i < table->rows(); ++i) {
      const Row row(*table, i);
      const int id = row.integer("straw", 0, kMaxStrawId);
      if (!ids.contains(id)) row.fail(fmt::format("the geometry has no straw {}", id));
      take(row, id);
    }
  };
  for_each_straw("mask", [&](const Row& /*row*/, int id) { response.masked.insert(id); });
  for_each_straw("drift.offsets", [&](const Row& row, int id) {
    if (!response.time_offsets.emplace(id, row.number("offset_ns")).second)
      row.fail(fmt::format("straw {} is there twice", id));
  });
  return response;
}

}  // namespace hitweave::ft
