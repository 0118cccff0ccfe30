#include "cli/console.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>

#include "flow/jobs/condition_layers.hpp"
#include "flow/jobs/tally.hpp"

namespace hitweave::cli {
namespace {

std::atomic<bool> interrupted = false;

extern "C" void note_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

void say(std::string_view message) { std::fputs(fmt::format("hitweave: {}\n", message).c_str(), stderr); }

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

}  // namespace hitweave::cli
