#include "core/stop.hpp"

#include "hitweave/error.hpp"

namespace hitweave {
namespace {

thread_local const std::atomic<bool>* stop_flag = nullptr;

}  // namespace

StopScope::StopScope(const std::atomic<bool>* flag) : outer_(std::exchange(stop_flag, flag)) {}
StopScope::~StopScope() { stop_flag = outer_; }

const std::atomic<bool>* StopScope::current() { return stop_flag; }

void stop_if_asked() {
  if (stop_flag != nullptr && *stop_flag) throw Error("interrupted; nothing was written");
}

}  // namespace hitweave
