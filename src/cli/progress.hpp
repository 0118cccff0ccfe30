#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace hitweave::cli {

/// Shows how far long work has come. On a terminal, one line is written over and has the time left. A log gets a new
/// line now and then.
class Progress {
 public:
  explicit Progress(bool is_on_terminal = isatty(STDERR_FILENO) != 0) : is_on_terminal_(is_on_terminal) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// `share` of the work is done; 0 if that is not known.
  void update(std::uint64_t count, double share, std::string_view unit = "events");
  void clear();
  [[nodiscard]] double seconds() const;

  /// What `update` prints so many seconds after the start; nothing if the last line is too recent.
  std::string text_at(double now, std::uint64_t count, double share, std::string_view unit);

 private:
  bool is_on_terminal_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  double shown_at_ = 0;
};

}  // namespace hitweave::cli
