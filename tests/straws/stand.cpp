#include "straws/stand.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/keys.hpp"
#include "detectors/registry.hpp"
#include "math/elementary.hpp"

namespace hitweave::test {

Table drawing_of(const std::vector<Chamber>& chambers) {
  constexpr double kHalfWidthCm = 20;
  Table table{"drawing", {{"straw", Type::int32}, {"layer", Type::int32}}};
  for (const char* name : {"x_cm", "y_cm", "z_cm", "dir_x", "dir_y", "dir_z", "half_length_cm", "radius_cm"})
    table.columns.emplace_back(name, Type::float64);
  int layer = 0;
  for (const Chamber& own : chambers) {
    const double sin = math::sin(own.degrees * math::kDegree), cos = math::cos(own.degrees * math::kDegree);
    const double lift = math::sin(own.tilt_degrees * math::kDegree), keep = math::cos(own.tilt_degrees * math::kDegree);
    const int straws = static_cast<int>(kHalfWidthCm / own.radius_cm);
    for (int i = 0; i < own.layers * straws; ++i) {
      const int in_chamber = i / straws;
      layer += i % straws == 0 ? 1 : 0;
      const double u = (i % straws + 0.5 * (in_chamber % 2) - 0.5 * straws) * 2.02 * own.radius_cm;
      const double depth = in_chamber * 1.75 * own.radius_cm;
      auto column = table.columns.begin();
      for (const int value : {static_cast<int>(table.rows()) + 1, layer}) (column++)->push_back(value);
      for (const double value : {u * cos * keep + depth * lift, -u * sin, own.z_cm - u * cos * lift + depth * keep,
                                 sin * keep, cos, -sin * lift, kHalfWidthCm, own.radius_cm})
        (column++)->push_back(value);
    }
  }
  return table;
}

Conditions stand_conditions(const Table& drawing, const Changes& changes) {
  Conditions conditions = conditions_of(detector_named("straws"), changes);
  conditions.tables["geometry"] = drawing;
  return conditions;
}

StrawSample::StrawSample(const std::string& detector, const Conditions& conditions, int events, std::uint64_t seed)
    : detector_(detector_named(detector)),
      truth_(detector_.make_simulator(completed(detector_, conditions))->events(seed, 0, events)) {
  const Column* of_row = hits().find("event");
  if (of_row == nullptr) return;
  numbers_.resize(events);
  std::iota(numbers_.begin(), numbers_.end(), 0);
  const auto all = of_row->values<std::int64_t>();
  for (std::int64_t event = 0; event <= events; ++event)
    offsets_.push_back(static_cast<std::uint32_t>(std::ranges::lower_bound(all, event) - all.begin()));
}

Batch StrawSample::batch() {
  views_ = std::vector<ColumnView>(hits().columns.begin(), hits().columns.end());
  return {offsets_, views_};
}

Tables StrawSample::run(const Conditions& conditions, Options options) {
  options.tables = {"tracks", "track_hits", "residuals"};
  return with_keys(Reconstructor(detector_.name, conditions, options).run(batch()), detector_.result,
                   {"", {{"event", numbers_}}});
}

std::map<std::string, double> StrawSample::quality(const Conditions& conditions) {
  return by_name(detector_.evaluate(completed(detector_, conditions), truth_, run(conditions)));
}

}  // namespace hitweave::test
