#include "detectors/ft/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/conditions.hpp"
#include "core/text.hpp"
#include "detectors/ft/geometry.hpp"
#include "detectors/straws/magnet_models.hpp"
#include "detectors/straws/magnets.hpp"
#include "physics/field_table.hpp"

namespace hitweave::ft {
namespace {

constexpr double kEdge = 1e-3;  // cm over which a step in the field is drawn

constexpr const char* kPandaModel = "panda";
constexpr const char* kByZModel = "by_z";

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

/// A scan along the beam may list its one x and y too.
bool is_a_line(const Table& map) {
  return std::ranges::all_of(std::array{"x_cm", "y_cm"}, [&](const char* name) {
    const Column* column = map.find(name);
    for (std::size_t row = 1; column != nullptr && row < column->size(); ++row) {
      if (column->number(row) != column->number(0)) return false;
    }
    return true;
  });
}

Dipole along_z(math::Curve by, double scale) {
  for (double& tesla : by.y) tesla *= scale;
  by.x.insert(by.x.begin(), by.x.front() - kEdge);
  by.x.push_back(by.x.back() + kEdge);
  by.y.insert(by.y.begin(), 0.0);
  by.y.push_back(0.0);
  return {{{physics::dipole_along_z(by)}}, by};
}

Dipole in_three_dimensions(physics::Field field, double scale) {
  field.scale(scale);
  const math::Curve on_axis = field.by_on_axis();
  return {std::move(field), on_axis};
}

bool depends_on_z_alone(const Conditions& conditions) {
  const std::string& model = conditions.settings.text("field.model");
  if (model != kPandaModel && model != kByZModel)
    throw InputError(fmt::format("field.model is {}; choose from {} and {}", shown(model), kPandaModel, kByZModel));
  const Table* map = table_in(conditions, "field.map");
  return map != nullptr ? is_a_line(*map) : model == kByZModel;
}

void check_strength(const Dipole& dipole, double largest_tm) {
  constexpr double kStrongestTesla = 20;
  for (const double tesla : dipole.on_axis.y) {
    if (std::abs(tesla) > kStrongestTesla)
      throw InputError(fmt::format("the field reaches {} T; is it in tesla?", tesla));
  }
  constexpr double kModelsDiffer = 1.02;  // in their integral, for the same field.dipole_tm
  if (const double strength = strength_between(dipole.on_axis, -HUGE_VAL, HUGE_VAL);
      strength > kModelsDiffer * largest_tm) {
    throw InputError(
        fmt::format("the field's integral is {:.1f} T m, and the limit is {}. Is it in tesla, and not in kilogauss?",
                    strength, largest_tm));
  }
}

void follow_beam(Conditions& conditions) {
  Settings& settings = conditions.settings;
  if (is_stated(conditions, straws::kBeamMomentum) && !is_stated(conditions, "field.dipole_tm") &&
      !is_stated(conditions, "field.map"))
    settings.set("field.dipole_tm", straws::dipole_tm_for(settings.number(straws::kBeamMomentum)));
  // A sample passes its solenoid on to its results.
  for (const Setting& setting : settings.all()) {
    if (setting.key == "simulate.solenoid_t" && setting.is_stated && !is_stated(conditions, "field.solenoid_t"))
      settings.set("field.solenoid_t", setting.value);
  }
}

std::string describe_dipole(const Conditions& conditions) {
  const Settings& settings = conditions.settings;
  const double dipole = settings.number("field.dipole_tm");
  const double beam = settings.number(straws::kBeamMomentum);
  const double scale = settings.number("field.scale");
  std::string text = fmt::format("a dipole of {:.4g} T m", dipole);
  if (is_stated(conditions, straws::kBeamMomentum) && dipole == straws::dipole_tm_for(beam))
    text += fmt::format(", for a beam of {} GeV/c", beam);
  if (depends_on_z_alone(conditions)) text += ", as By(z)";
  if (const Table* map = table_in(conditions, "field.map")) text = "the map in " + map->name;
  return scale == 1 ? text : fmt::format("{}, times {}", text, scale);
}

}  // namespace

Dipole load_dipole(const Conditions& conditions) {
  const double tesla_metres = conditions.settings.number("field.dipole_tm");
  const double scale = conditions.settings.number("field.scale");
  const Table* map = table_in(conditions, "field.map");
  if (map != nullptr && tesla_metres != straws::kNominalDipoleTm) {
    throw InputError("field.dipole_tm applies to the built-in field only; scale a field.map with field.scale");
  }
  Dipole dipole;
  if (!depends_on_z_alone(conditions)) {
    dipole = map != nullptr
                 ? in_three_dimensions(physics::field_from(*map), scale)
                 : in_three_dimensions({{straws::dipole_model()}}, scale * tesla_metres / straws::kNominalDipoleTm);
  } else if (map == nullptr) {
    dipole = along_z(straws::dipole_profile(tesla_metres), scale);
  } else {
    dipole =
        along_z(map->find("z_from_cm") != nullptr ? from_bins(*map) : math::curve_from(*map, "z_cm", "by_t"), scale);
    // A scan along the beam says nothing of the field beside it, which in PANDA's dipole differs by some per cent.
    constexpr double kDoubtOfAScan = 4;
    dipole.doubt = kDoubtOfAScan;
  }
  if (map != nullptr) check_place(dipole.on_axis, load_geometry(conditions), map->name);
  check_strength(dipole, conditions.settings.at("field.dipole_tm").highest);
  return dipole;
}

std::optional<double> solenoid_tesla(const Conditions& conditions, const Dipole& dipole) {
  const Settings& settings = conditions.settings;
  if (dipole.field.at({0, 0, 0})[2] != 0) return 0.0;
  if (is_stated(conditions, "field.solenoid_t")) return settings.number("field.solenoid_t");
  if (is_stated(conditions, straws::kBeamMomentum))
    return straws::solenoid_t_for(settings.number(straws::kBeamMomentum));
  const std::optional<double> beam = straws::beam_gev_for(dipole.on_axis.integral() / 100);
  return beam ? std::optional(straws::solenoid_t_for(*beam)) : std::nullopt;
}

Table field_table(const Conditions& conditions) {
  const Dipole dipole = load_dipole(conditions);
  if (!depends_on_z_alone(conditions)) return physics::table_of(dipole.field);
  return {"field", {{"z_cm", dipole.on_axis.x}, {"by_t", dipole.on_axis.y}}};
}

RunCondition field_condition() {
  return {.name = "field",
          .sources = {"field.dipole_tm", straws::kBeamMomentum, "field.map"},
          .modifiers = {"field.scale", "field.model"},
          .example = "beam.momentum_gev=8.9, with the momentum of your beam; or set field.dipole_tm or field.map",
          .derive = follow_beam,
          .describe = describe_dipole,
          .companions = {"field.solenoid_t"},
          .unless_recorded = {{"field.model", std::string(kByZModel)}}};
}

}  // namespace hitweave::ft
