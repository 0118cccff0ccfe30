#pragma once

#include <future>
#include <memory>
#include <string_view>

#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// A reconstructor with threads of its own, which works on several batches at once and ends them in order. Any thread
/// may submit. Failures come out of the futures, and do not affect later work. The destructor finishes all that was
/// submitted.
class AsyncReconstructor {
 public:
  AsyncReconstructor(std::string_view detector, const Conditions& conditions, const Options& options = {});
  AsyncReconstructor(AsyncReconstructor&& other) noexcept;
  AsyncReconstructor& operator=(AsyncReconstructor&& other) noexcept;
  ~AsyncReconstructor();

  /// Returns at once. The columns' values must stay as they are until the future is ready; the result is the caller's.
  [[nodiscard]] std::future<Tables> submit(const Batch& batch);

  /// Applies to the batches that are submitted after this call.
  std::future<void> set_conditions(Conditions conditions);

  /// As those of `Reconstructor`.
  [[nodiscard]] Memory input_memory() const;
  [[nodiscard]] std::vector<std::string> device_failures() const;

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

}  // namespace hitweave
