#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/event_reader.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

/// Close-packed layers with wires at this angle from the vertical, and tilted about the y axis.
struct Chamber {
  double z_cm, degrees;
  int layers = 2;
  double radius_cm = 0.5;
  double tilt_degrees = 0;
};

/// A geometry of `straws`, 40 cm wide, with straws and layers numbered from 1.
Table drawing_of(const std::vector<Chamber>& chambers);

Conditions stand_conditions(const Table& drawing, const Changes& changes = {});

/// Simulated events or a stream of any straw tracker, whose hits a test may edit.
class StrawSample {
 public:
  StrawSample(const std::string& detector, const Conditions& conditions, int events, std::uint64_t seed = 5);

  [[nodiscard]] Table& hits() { return truth_.tables.front(); }
  [[nodiscard]] Batch batch();

  /// With the residuals.
  [[nodiscard]] Tables run(const Conditions& conditions, Options options = {Backend::cpu});
  [[nodiscard]] std::map<std::string, double> quality(const Conditions& conditions);

  /// Puts drift times in the place of the radii: `time_of(straw, radius)`.
  template <class TimeOf>
  void to_times(TimeOf time_of) {
    Column times("drift_time_ns", Type::float32);
    for (std::size_t row = 0; row < hits().rows(); ++row)
      times.push_back(static_cast<float>(time_of(hits()["straw"].integer(row), hits()["radius_cm"].number(row))));
    hits()["radius_cm"] = times;
  }

 private:
  const Detector& detector_;
  Tables truth_;
  std::vector<std::int64_t> numbers_{0};
  std::vector<std::uint32_t> offsets_;
  std::vector<ColumnView> views_;
};

}  // namespace hitweave::test
