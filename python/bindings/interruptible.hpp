#pragma once

#include <nanobind/nanobind.h>
#include <tbb/task_arena.h>

#include <chrono>
#include <future>

#include "core/stop.hpp"
#include "core/threads.hpp"

namespace hitweave::python {

/// Runs long work without the GIL, on a thread of its own. This one watches for signals, as only Python's main thread
/// can: if a handler raises, as for Ctrl-C, the work is stopped and that exception comes out.
template <class Work>
auto interruptible(Work work) {
  constexpr std::chrono::milliseconds kBetweenLooks{50};
  std::atomic<bool> must_stop = false;
  auto done = std::async(std::launch::async, [&] {
    const StopScope scope(&must_stop);
    return work();
  });
  for (;;) {
    {
      const nanobind::gil_scoped_release release;
      if (done.wait_for(kBetweenLooks) == std::future_status::ready) break;
    }
    if (PyErr_CheckSignals() == 0) continue;
    must_stop = true;
    {
      const nanobind::gil_scoped_release release;
      done.wait();
    }
    throw nanobind::python_error();
  }
  return done.get();
}

/// The same for work that spreads over threads, of which it gets so many; see `usable_threads`.
template <class Work>
auto interruptible(int threads, Work work) {
  return interruptible([&] { return tbb::task_arena(usable_threads(threads)).execute(stoppable(work)); });
}

}  // namespace hitweave::python
