#pragma once

#include <chrono>
#include <vector>

#include "hitweave/reconstructor.hpp"

namespace hitweave::compute {

/// Sums wall time by stage name, in the order in which the stages first ran.
class StageClock {
 public:
  void start();
  void stop(const char* stage);
  [[nodiscard]] const std::vector<StageTime>& times() const { return times_; }

 private:
  std::chrono::steady_clock::time_point started_;
  std::vector<StageTime> times_;
};

}  // namespace hitweave::compute
