#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::flow {

/// Sums up the results of a run for the user: what was found, set aside and flagged, and its health.
class Tally {
 public:
  Tally(const Detector& detector, const Settings& settings)
      : detector_(detector),
        main_table_(&detector.result.at(1)),
        monitor_(detector.name, settings),
        set_aside_(detector.set_aside.size()) {}

  /// An event that `goes_on`, as a stream does, is counted with its last part.
  void add(const Tables& result, const Column& event_numbers, bool goes_on = false);

  /// What was set aside and flagged, and then the totals.
  [[nodiscard]] std::vector<std::string> report(double seconds) const;

  [[nodiscard]] const HealthMonitor& monitor() const { return monitor_; }
  [[nodiscard]] std::uint64_t events() const { return events_; }
  [[nodiscard]] std::uint64_t hits() const { return hits_; }
  [[nodiscard]] std::uint64_t flagged() const { return flagged_; }

 private:
  struct Count {
    std::uint64_t total = 0;
    std::int64_t first_event = 0;
    void add(std::uint64_t more, std::int64_t event);
  };

  const Detector& detector_;
  const ResultSpec* main_table_;
  HealthMonitor monitor_;
  std::uint64_t events_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t found_ = 0;
  std::uint64_t flagged_ = 0;
  std::uint32_t status_so_far_ = 0;
  std::vector<Count> set_aside_;
  std::map<std::uint32_t, Count> by_status_;
};

/// Most hits being bad points to the wrong file or unit, and is an `InputError` at the end of a whole run.
void refuse_if_misread(const Health& health);

/// A line with the verdict and its figures, and one for each finding.
std::vector<std::string> describe(const Health& health);

}  // namespace hitweave::flow
