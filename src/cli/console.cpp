#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace hitweave::cli {
namespace {

std::atomic<bool> interrupted = false;

extern "C" void note_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

void say(std::string_view message) { std::fputs(fmt::format("hitweave: {}\n", message).c_str(), stderr); }

std::string describe(const Reconstructor& reconstructor) {
  const DeviceInfo& device = reconstructor.device();
  if (device.backend != Backend::cpu) return fmt::format("{} on {}", name_of(device.backend), device.name);
  const int threads = reconstructor.threads();
  return fmt::format("cpu ({}, {} thread{}) on {}", name_of(device.isa), threads, threads == 1 ? "" : "s", device.name);
}

void catch_interrupts() {
  std::signal(SIGINT, note_interrupt);
  std::signal(SIGTERM, note_interrupt);
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then shows as a failed write
}

void stop_if_interrupted() {
  if (interrupted) throw Error("interrupted; nothing was written");
}

Progress::~Progress() {
  if (shown_at_ > 0) std::fputs("\r\x1B[K", stderr);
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
