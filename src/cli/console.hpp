#pragma once

#include <atomic>
#include <string_view>

#include "detectors/detector.hpp"

namespace hitweave::cli {

/// A line on standard error.
void say(std::string_view message);

/// Says which field or thresholds are used.
void say_condition(const Detector& detector, const Conditions& conditions);

/// Says the verdict, and returns its exit code.
int report_health(const Health& health);

/// After this, SIGINT, SIGTERM and SIGHUP set the flag, so that the work stops and partial output is removed.
/// A second signal ends the program at once.
void catch_interrupts();
const std::atomic<bool>& interrupt_flag();

}  // namespace hitweave::cli
