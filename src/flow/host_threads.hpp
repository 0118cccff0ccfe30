#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>

#include "core/stop.hpp"
#include "core/threads.hpp"
#include "hitweave/kernel/queue.hpp"

namespace hitweave::flow {

/// The threads that `Options::threads` allows. Reading and writing share them with the CPU's kernels.
class HostThreads : public compute::KernelThreads {
 public:
  explicit HostThreads(int wanted) : count_(usable_threads(wanted)), arena_(count_) {}

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] tbb::task_arena& arena() { return arena_; }

  /// Runs `work` as one of them, once one is free.
  template <class Work>
  auto run(Work work) {
    // A TBB arena of one thread would still admit a second thread.
    std::unique_lock turn(lone_turn_, std::defer_lock);
    if (count_ == 1) turn.lock();
    return arena_.execute(stoppable(std::move(work)));
  }

  void share_out(int count, Part part, const void* kernel) override {
    // Many parts for each thread even out their costs. A thread's parts mostly follow each other, which suits its
    // cache.
    constexpr int kPartsPerThread = 16;
    const tbb::blocked_range<int> all(0, count, std::max(count / (kPartsPerThread * count_), 1));
    const auto run_part = [&](const tbb::blocked_range<int>& own) { part(kernel, own.begin(), own.end()); };
    // TBB's isolation keeps the thread that waits for the last parts from starting another slice meanwhile.
    arena_.execute(
        [&] { tbb::this_task_arena::isolate([&] { tbb::parallel_for(all, run_part, tbb::simple_partitioner()); }); });
  }

 private:
  int count_;
  tbb::task_arena arena_;
  std::mutex lone_turn_;
};

}  // namespace hitweave::flow
