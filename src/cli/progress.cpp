#include "cli/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace hitweave::cli {
namespace {

std::string as_duration(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(std::min(seconds, 1e9)));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

std::string Progress::text_at(double now, std::uint64_t count, double share, std::string_view unit) {
  constexpr double kSecondsOnTerminal = 0.5;
  // A log's lines grow rarer, so that a job of a day leaves some hundreds.
  const double between = is_on_terminal_ ? kSecondsOnTerminal : std::clamp(shown_at_ / 2, 10.0, 300.0);
  if (now - shown_at_ < between) return "";
  shown_at_ = now;
  std::string text = fmt::format("{} {}, {:.0f} a second", count, unit, static_cast<double>(count) / now);
  if (share > 0 && share <= 1)
    text = fmt::format("{:.0f} %, {}, {} left", std::floor(100 * share), text, as_duration(now * (1 - share) / share));
  return is_on_terminal_ ? "\r" + text + "\x1B[K" : "hitweave: " + text + "\n";
}

void Progress::update(std::uint64_t count, double share, std::string_view unit) {
  std::fputs(text_at(seconds(), count, share, unit).c_str(), stderr);
}

void Progress::clear() {
  if (std::exchange(shown_at_, 0) > 0 && is_on_terminal_) std::fputs("\r\x1B[K", stderr);
}

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
}

}  // namespace hitweave::cli
