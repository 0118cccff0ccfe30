#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "hitweave/reconstructor.hpp"

namespace hitweave::cli {

/// A line on standard error.
void say(std::string_view message);

/// Such as "cpu (avx512, 16 threads) on AMD EPYC".
std::string describe(const Reconstructor& reconstructor);

/// After this, SIGINT and SIGTERM make `stop_if_interrupted` throw, so that partial output is removed.
/// A second signal ends the program at once.
void catch_interrupts();
void stop_if_interrupted();

/// A line that counts events, on a terminal only, once the work has taken a while.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(std::uint64_t count, double share, std::string_view unit = "events");
  [[nodiscard]] double seconds() const;

 private:
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  double shown_at_ = 0;
};

}  // namespace hitweave::cli
