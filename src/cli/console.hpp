#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/detector.hpp"

namespace hitweave::cli {

/// A line on standard error.
void say(std::string_view message);

/// Such as "cpu (avx512, 16 threads) on AMD EPYC".
std::string describe(const DeviceInfo& device, int threads);

/// Says which field or thresholds are used.
void say_condition(const Detector& detector, const Conditions& conditions);

/// Says the verdict, and returns its exit code.
int report_health(const Health& health);

/// After this, SIGINT, SIGTERM and SIGHUP set the flag, so that the work stops and partial output is removed.
/// A second signal ends the program at once.
void catch_interrupts();
const std::atomic<bool>& interrupt_flag();

/// A line that counts events, on a terminal only, once the work has taken a while.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void clear();
  void update(std::uint64_t count, double share, std::string_view unit = "events");
  [[nodiscard]] double seconds() const;

 private:
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  double shown_at_ = 0;
};

}  // namespace hitweave::cli
