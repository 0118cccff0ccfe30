#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "compute/bound_slice.hpp"
#include "flow/plan.hpp"
#include "hitweave/device_tables.hpp"

namespace hitweave::flow {

/// Queues whole batches, which are in the caller's memory on one device, on the caller's queue. Once its arenas have
/// grown to the batches' size, it neither waits nor allocates.
class LentQueueRuns {
 public:
  /// `index` is the device's place in every plan.
  LentQueueRuns(std::shared_ptr<compute::Device> device, std::size_t index, std::size_t memory_cap, Memory host_memory);
  LentQueueRuns(const LentQueueRuns&) = delete;
  LentQueueRuns& operator=(const LentQueueRuns&) = delete;
  ~LentQueueRuns();

  DeviceTables enqueue(const std::shared_ptr<const Plan>& plan, const compute::SliceHits& hits, NativeQueue native);

  /// A copy on the host of columns that work on this queue may still be writing.
  [[nodiscard]] Table fetch(std::span<const ColumnView> columns, NativeQueue native) const;

  [[nodiscard]] std::size_t bytes_held() const;

 private:
  /// The memory of results that are gone. It outlives this class as long as a result does.
  struct Spares {
    std::shared_ptr<compute::Device> device;
    std::mutex mutex = {};
    std::vector<std::unique_ptr<compute::Arena>> arenas = {};
  };

  std::shared_ptr<compute::Arena> arena_for(std::size_t bytes, const std::shared_ptr<compute::Fence>& fence);
  void prepare(compute::Arena& arena, std::size_t bytes);

  std::shared_ptr<compute::Device> device_;
  std::size_t index_, memory_cap_;
  Memory host_memory_;
  compute::Arena scratch_;
  compute::BoundSlice slice_;
  std::shared_ptr<Spares> spares_;
  std::shared_ptr<compute::Fence> last_fence_;
  std::shared_ptr<const Plan> last_plan_;  // whose constants the queued kernels read
};

}  // namespace hitweave::flow
