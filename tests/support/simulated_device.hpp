#pragma once

#include <mutex>

#include "flow/pipeline.hpp"
#include "support/forms.hpp"

namespace hitweave::test {

inline constexpr std::size_t kNever = ~std::size_t{0};

/// How a simulated device behaves, and what it has seen. It outlives the device, to show what was not given back.
struct DeviceState {
  std::size_t capacity = kNever;
  std::size_t breaks_at_call = kNever;
  std::size_t busy_polls = 0;  ///< a queue says so many times that it is not idle yet

  std::size_t calls = 0, held = 0, peak = 0, refusals = 0;
  std::size_t bytes_copied = 0, busy_queues = 0, most_busy_queues = 0;
  std::mutex mutex = {};

  /// As on a GPU, every call after a failure fails too.
  void call();
};

/// The CPU's kernels behind the interface of a GPU, or of the CPU itself.
std::shared_ptr<compute::Device> simulated_device(DeviceState& state, bool as_gpu = true);

flow::Pipeline pipeline_on(const Form& form, const compute::Devices& devices, const Options& options = {});

/// Small events, repeated up to so many rows.
io::EventBatch batch_with_rows(const Form& form, std::size_t rows);

}  // namespace hitweave::test
