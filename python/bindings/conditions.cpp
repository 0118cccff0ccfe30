#include "conditions.hpp"

namespace hitweave::python {
namespace {

std::optional<Setting::Value> value_of(const Setting& setting) {
  return setting.has_value() ? std::optional(setting.value) : std::nullopt;
}

}  // namespace

flow::ConditionLayers layers_from(const Detector& detector, const Changes& changes) {
  flow::ConditionLayers layers(detector);
  for (const auto& change : changes.first) {
    const std::string& key = change.first;
    const auto apply = [&]<class T>(const T& value) {
      if constexpr (std::is_same_v<T, Arrays>) {
        layers.set_table(key, table_from(key, value, detector.files.at(key)));
      } else {
        layers.set(key, value);
      }
    };
    std::visit(apply, change.second);
  }
  for (const auto& [key, hash] : changes.second) layers.expect_hash(key, hash);
  return layers;
}

std::pair<Values, Hashes> values_of(const flow::ConditionLayers& layers) {
  Values values;
  for (const Setting& setting : layers.given().settings.all()) values[setting.key] = value_of(setting);
  return {values, layers.expected_hashes()};
}

Used used_in(const Detector& detector, const Conditions& conditions) {
  Values values;
  for (const auto* keys :
       {&detector.condition.sources, &detector.condition.modifiers, &detector.condition.companions}) {
    for (const std::string& key : *keys) values[key] = value_of(conditions.settings.at(key));
  }
  return {values, flow::record_of("", detector, conditions).table_hashes,
          flow::describe_condition(detector, conditions)};
}

Judged judged(const Health& health) { return {std::string(name_of(health.verdict)), health.figures, health.findings}; }

}  // namespace hitweave::python
