#include "detectors/ft/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/conditions.hpp"
#include "detectors/ft/geometry.hpp"
#include "detectors/straws/magnets.hpp"
#include "math/elementary.hpp"

namespace hitweave::ft {
namespace {

constexpr double kEdge = 1e-3;  // cm over which a step in the field is drawn

/// A smooth fit to the deflection of PandaRoot tracks in the map for 8.9 GeV/c.
double panda_shape(double z) {
  return (1 - 0.1392 * (z - 450) / 100) / (1 + math::exp(-(z - 376.23) / 14.02)) /
         (1 + math::exp((z - 582.60) / 18.22));
}

math::Curve built_in(double tesla_metres) {
  constexpr int kFrom = 150;
  constexpr int kTo = 850;
  const double peak = 100 * tesla_metres / integrate(kFrom, kTo, panda_shape);
  math::Curve field;
  for (int half_cm = 2 * kFrom; half_cm <= 2 * kTo; ++half_cm) {
    field.x.push_back(half_cm / 2.0);
    field.y.push_back(peak * panda_shape(half_cm / 2.0));
  }
  return field;
}

math::Curve from_bins(const Table& table) {
  const math::Curve ends = math::curve_from(table, "z_from_cm", "z_to_cm");
  const math::Curve values = math::curve_from(table, "z_from_cm", "by_t");
  math::Curve field;
  for (std::size_t i = 0; i < ends.x.size(); ++i) {
    const double from = ends.x[i] + kEdge;
    const double to = ends.y[i] - kEdge;
    if (to <= from || (i > 0 && from <= field.x.back())) {
      throw InputError(fmt::format("{}: the bin from z = {} is empty or overlaps another", table.name, ends.x[i]));
    }
    field.x.insert(field.x.end(), {from, to});
    field.y.insert(field.y.end(), 2, values.y[i]);
  }
  return field;
}

/// Of the field's size between two places, in T m, by trapezoids.
double strength_between(const math::Curve& field, double from, double to) {
  double sum = 0;
  for (std::size_t i = 1; i < field.x.size(); ++i) {
    const double low = std::max(field.x[i - 1], from);
    const double high = std::min(field.x[i], to);
    if (high > low) sum += (std::abs(field(low)) + std::abs(field(high))) / 2 * (high - low);
  }
  return sum / 100;
}

void check_place(const math::Curve& field, const Geometry& geometry, const std::string& name) {
  constexpr double kLeastShareInside = 0.1;
  double first = HUGE_VAL;
  double last = -HUGE_VAL;
  for (const Layer& layer : geometry) {
    if (layer.wires.empty()) continue;
    first = std::min(first, layer.z);
    last = std::max(last, layer.z);
  }
  if (strength_between(field, first, last) >= kLeastShareInside * strength_between(field, -HUGE_VAL, HUGE_VAL)) return;
  throw InputError(
      fmt::format("{} has next to no field between the layers, which stand from z = {:.0f} to {:.0f} cm. Is its z "
                  "in cm, and counted from the target? A column z_mm is read as millimetres",
                  name, first, last));
}

}  // namespace

math::Curve load_field(const Conditions& conditions) {
  const double tesla_metres = conditions.settings.number("field.dipole_tm");
  const Table* map = table_in(conditions, "field.map");
  if (map != nullptr && tesla_metres != straws::kNominalDipoleTm) {
    throw InputError("field.dipole_tm applies to the built-in field only; scale a field.map with field.scale");
  }
  math::Curve field = map == nullptr                      ? built_in(tesla_metres)
                      : map->find("z_from_cm") != nullptr ? from_bins(*map)
                                                          : math::curve_from(*map, "z_cm", "by_t");
  if (map != nullptr) check_place(field, load_geometry(conditions), map->name);
  constexpr double kStrongest = 20;
  for (double& tesla : field.y) {
    tesla *= conditions.settings.number("field.scale");
    if (std::abs(tesla) > kStrongest) throw InputError(fmt::format("the field reaches {} T; is it in tesla?", tesla));
  }
  const double largest = conditions.settings.at("field.dipole_tm").highest;
  if (const double strength = strength_between(field, -HUGE_VAL, HUGE_VAL); strength > 1.001 * largest) {
    throw InputError(
        fmt::format("the field's integral is {:.1f} T m, and the limit is {}. Is it in tesla, and not in kilogauss?",
                    strength, largest));
  }
  field.x.insert(field.x.begin(), field.x.front() - kEdge);
  field.x.push_back(field.x.back() + kEdge);
  field.y.insert(field.y.begin(), 0.0);
  field.y.push_back(0.0);
  return field;
}

}  // namespace hitweave::ft
