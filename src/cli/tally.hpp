#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/detector.hpp"

namespace hitweave::cli {

/// Sums up the results of a run for the user: what was found, set aside and flagged.
class Tally {
 public:
  explicit Tally(const Detector& detector) : detector_(detector), set_aside_(detector.set_aside.size()) {}

  /// An event that `goes_on`, as a stream does, is counted with its last part.
  void add(const Tables& result, const Column& event_numbers, bool goes_on = false);

  /// Throws if most hits were set aside for a reason that points to the wrong file or settings.
  /// Before the end it waits for enough hits to be sure.
  void check(bool at_end) const;

  void report(double seconds) const;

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
  std::uint64_t events_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t searched_ = 0;  // the hits of events that were not given up
  std::uint64_t found_ = 0;
  std::uint64_t used_ = 0;
  std::uint64_t flagged_ = 0;
  std::uint32_t status_so_far_ = 0;
  std::vector<Count> set_aside_;
  std::map<std::uint32_t, Count> by_status_;
};

}  // namespace hitweave::cli
