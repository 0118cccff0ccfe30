#pragma once

#include <memory>
#include <vector>

#include "compute/arena.hpp"
#include "flow/plan.hpp"
#include "hitweave/device_tables.hpp"

namespace hitweave {

struct DeviceTables::Contents {
  std::shared_ptr<compute::Device> device;
  std::shared_ptr<const flow::Plan> plan;
  Memory host_memory;
  std::shared_ptr<compute::Fence> fence;
  std::shared_ptr<compute::Arena> memory;
  std::vector<DeviceTable> tables;

  /// On the device. The first, which would be that of the hits, says whether their offsets were refused.
  std::span<const int> row_counts;
};

}  // namespace hitweave
