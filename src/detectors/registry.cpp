#include "detectors/registry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/conditions.hpp"
#include "core/text.hpp"
#include "io/reader.hpp"

namespace hitweave {

std::vector<std::string> detector_names() {
  std::vector<std::string> names;
  for (const Detector* detector : all_detectors()) names.push_back(detector->name);
  return names;
}

const Detector& detector_named(std::string_view name) {
  for (const Detector* detector : all_detectors()) {
    if (detector->name == name) return *detector;
  }
  throw InputError(fmt::format("unknown detector {}; choose from {}", shown(name), listed(detector_names())));
}

Settings default_settings(const Detector& detector, bool with_simulation) {
  std::vector<Setting> all = detector.settings;
  all.push_back({"input.group_rows", false,
                 "Whether rows of one event are brought together from anywhere in a table, which is then read whole."});
  all.push_back(
      {"health.check", true, "Whether a run judges if its conditions fit its data. Switch it off for runs of noise."});
  if (with_simulation) all.insert(all.end(), detector.simulation_settings.begin(), detector.simulation_settings.end());
  return Settings(std::move(all));
}

Conditions default_conditions(std::string_view detector) {
  return {default_settings(detector_named(detector), false), {}};
}

bool has_condition_source(const Detector& detector, const Conditions& conditions) {
  const std::vector<std::string>& sources = detector.condition.sources;
  return sources.empty() ||
         std::ranges::any_of(sources, [&](const std::string& key) { return is_stated(conditions, key); });
}

void require_stated(const Detector& detector, const Conditions& conditions) {
  const auto states = [&](const std::string& key) {
    return !conditions.settings.at(key).has_default && is_stated(conditions, key);
  };
  if (has_condition_source(detector, conditions) || std::ranges::any_of(detector.condition.modifiers, states)) return;
  throw InputError(
      fmt::format("the {} must be stated, as the hits cannot tell and there is no default. Add --set {}. In Python, "
                  "C++ and C, give it among the settings",
                  detector.condition.name, detector.condition.example));
}

Conditions completed(const Detector& detector, Conditions conditions) {
  for (const auto& [key, table] : conditions.tables) {
    if (!detector.files.contains(key)) {
      throw InputError(fmt::format("{} takes no table {}, only {}", detector.name, shown(key),
                                   listed(detector.files, [](const auto& file) { return file.first; })));
    }
    if (std::any_of(table.columns.begin(), table.columns.end(),
                    [rows = table.rows()](const Column& column) { return column.size() != rows; })) {
      throw InputError(fmt::format("the columns of the table {} differ in length", key));
    }
  }
  if (detector.formats.read_conditions != nullptr) detector.formats.read_conditions(conditions);
  constexpr std::size_t kMostRows = 1 << 22;
  for (const auto& [key, schema] : detector.files) {
    const std::string& path = conditions.settings.text(key);
    if (path.empty() || conditions.tables.contains(key)) continue;
    Table table = io::read_table(path, "", schema, kMostRows);
    table.name = path;
    conditions.tables.emplace(key, std::move(table));
  }
  if (detector.condition.derive != nullptr) detector.condition.derive(conditions);
  if (!has_condition_source(detector, conditions)) {
    const std::string& key = detector.condition.sources.front();
    conditions.settings.set(key, conditions.settings.at(key).value);
  }
  return conditions;
}

Table geometry_table(const Detector& detector, const Conditions& conditions, bool per_channel, bool of_field) {
  if (of_field && detector.field == nullptr)
    throw InputError(fmt::format("{} takes no field map, so it has none to write", detector.name));
  Table table = of_field ? detector.field(conditions) : detector.geometry(conditions, per_channel);
  table.name = "geometry";
  return table;
}

}  // namespace hitweave
