#pragma once

// Ending long work early, on a signal or on Python's Ctrl-C.

#include <atomic>
#include <utility>

namespace hitweave {

/// While one lives, `stop_if_asked` on its thread throws once the flag is set.
class StopScope {
 public:
  explicit StopScope(const std::atomic<bool>* flag);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  /// The flag of this thread's innermost scope, or null.
  static const std::atomic<bool>* current();

 private:
  const std::atomic<bool>* outer_;
};

void stop_if_asked();

/// A task for any thread that heeds the calling thread's flag.
template <class Task>
auto stoppable(Task task) {
  return [task = std::move(task), flag = StopScope::current()](auto&&... arguments) {
    const StopScope scope(flag);
    stop_if_asked();
    return task(std::forward<decltype(arguments)>(arguments)...);
  };
}

}  // namespace hitweave
