#include "hitweave/kernel/queue.hpp"

#include <algorithm>

#include "compute/stage_clock.hpp"
#include "core/stop.hpp"

namespace hitweave::compute {

void StageClock::start() { started_ = std::chrono::steady_clock::now(); }

void StageClock::stop(const char* stage) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started_;
  auto known = std::find_if(times_.begin(), times_.end(), [&](const StageTime& time) { return time.stage == stage; });
  if (known == times_.end()) known = times_.insert(known, {stage, 0.0});
  known->seconds += elapsed.count();
}

KernelThreads::~KernelThreads() = default;

Queue::Queue() = default;
Queue::~Queue() = default;

void Queue::copy_all(void* const* to, const void* const* from, const std::size_t* bytes, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) copy(to[i], from[i], bytes[i]);
}

bool Queue::is_idle() {
  wait();
  return true;
}

void Queue::offer_threads(KernelThreads* threads) { offered_threads_ = threads; }

void Queue::use_offered_threads(bool uses) { uses_threads_ = uses; }

KernelThreads* Queue::threads() const { return uses_threads_ ? offered_threads_ : nullptr; }

void Queue::time_stages(StageClock* clock) { clock_ = clock; }

void Queue::begin_stage() {
  stop_if_asked();
  if (clock_ == nullptr) return;
  wait();
  clock_->start();
}

void Queue::end_stage(const char* name) {
  if (clock_ == nullptr) return;
  wait();
  clock_->stop(name);
}

}  // namespace hitweave::compute
