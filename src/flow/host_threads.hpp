#pragma once

#include <tbb/task_arena.h>

#include <mutex>

#include "core/stop.hpp"
#include "core/threads.hpp"

namespace hitweave::flow {

/// The threads that `Options::threads` allows. Reading and writing share them with the CPU's kernels.
class HostThreads {
 public:
  explicit HostThreads(int wanted) : count_(usable_threads(wanted)), arena_(count_) {}

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] tbb::task_arena& arena() { return arena_; }

  /// Runs `work` as one of them, once one is free.
  template <class Work>
  auto run(Work work) {
    // An arena for one thread would admit a second.
    std::unique_lock turn(lone_turn_, std::defer_lock);
    if (count_ == 1) turn.lock();
    return arena_.execute(stoppable(std::move(work)));
  }

 private:
  int count_;
  tbb::task_arena arena_;
  std::mutex lone_turn_;
};

}  // namespace hitweave::flow
