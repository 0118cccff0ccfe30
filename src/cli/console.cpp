#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

#include "flow/condition_layers.hpp"
#include "flow/tally.hpp"

namespace hitweave::cli {
namespace {

std::atomic<bool> interrupted = false;

extern "C" void note_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

void say(std::string_view message) { std::fputs(fmt::format("hitweave: {}\n", message).c_str(), stderr); }

std::string describe(const DeviceInfo& device, int threads) {
  if (device.backend != Backend::cpu) return fmt::format("{} on {}", name_of(device.backend), device.name);
  return fmt::format("cpu ({}, {} thread{}) on {}", name_of(device.isa), threads, threads == 1 ? "" : "s", device.name);
}

void say_condition(const Detector& detector, const Conditions& conditions) {
  if (const std::string text = flow::describe_condition(detector, conditions); !text.empty()) say(text);
}

int report_health(const Health& health) {
  constexpr int kUnhealthy = 3;
  for (const std::string& line : flow::describe(health)) say(line);
  return health.verdict == Verdict::unhealthy ? kUnhealthy : 0;
}

void catch_interrupts() {
  std::signal(SIGINT, note_interrupt);
  std::signal(SIGTERM, note_interrupt);
  if (std::signal(SIGHUP, note_interrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // as under nohup
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then shows as a failed write
}

const std::atomic<bool>& interrupt_flag() { return interrupted; }

void Progress::clear() {
  if (std::exchange(shown_at_, 0) > 0) std::fputs("\r\x1B[K", stderr);
}

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
}

void Progress::update(std::uint64_t count, double share, std::string_view unit) {
  constexpr double kSecondsBetween = 0.5;
  const double now = seconds();
  if (now - shown_at_ < kSecondsBetween || isatty(STDERR_FILENO) == 0) return;
  shown_at_ = now;
  const std::string done = share > 0 ? fmt::format("{:3.0f} %  ", 100 * share) : "";
  std::fputs(
      fmt::format("\r{}{} {}, {:.0f} a second\x1B[K", done, count, unit, static_cast<double>(count) / now).c_str(),
      stderr);
}

}  // namespace hitweave::cli
