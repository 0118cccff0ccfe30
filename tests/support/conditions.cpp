#include "support/conditions.hpp"

#include <cmath>

namespace hitweave::test {

Conditions conditions_of(const Detector& detector, const Changes& changes) {
  std::vector<Setting> all = detector.settings;
  all.insert(all.end(), detector.simulation_settings.begin(), detector.simulation_settings.end());
  Conditions conditions{Settings(all), {}};
  for (const auto& [key, value] : changes) conditions.settings.set(key, value);
  return conditions;
}

std::map<std::string, double> by_name(const std::vector<Figure>& figures) {
  std::map<std::string, double> values;
  for (const Figure& figure : figures) values[figure.name] = figure.value.value_or(NAN);
  return values;
}

}  // namespace hitweave::test
