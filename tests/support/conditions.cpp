#include "support/conditions.hpp"

#include <cmath>

#include "detectors/registry.hpp"

namespace hitweave::test {

Changes with(Changes changes, const Changes& more) {
  changes.insert(changes.end(), more.begin(), more.end());
  return changes;
}

Conditions conditions_of(const Detector& detector, const Changes& changes) {
  Conditions conditions{default_settings(detector, true), {}};
  if (!detector.condition.sources.empty()) {
    const std::string& key = detector.condition.sources.front();
    conditions.settings.set(key, conditions.settings.at(key).value);
  }
  if (detector.name == "panda") conditions.settings.set("field.bz_t", 2.0);
  for (const auto& [key, value] : changes) conditions.settings.set(key, value);
  return conditions;
}

std::map<std::string, double> by_name(const std::vector<Figure>& figures) {
  std::map<std::string, double> values;
  for (const Figure& figure : figures) values[figure.name] = figure.value.value_or(NAN);
  return values;
}

}  // namespace hitweave::test
