#pragma once

#include "compute/drivers.hpp"

namespace hitweave::compute {

/// Everything has happened by the time a call returns.
class HostQueue : public Queue {
 public:
  void copy(void* to, const void* from, std::size_t bytes) override;
  void wait() override {}
  void* native() override { return nullptr; }
};

class HostDevice : public Device {
 public:
  using Device::Device;
  [[nodiscard]] bool runs_on_host() const override { return true; }
  DeviceMemory allocate(std::size_t bytes) override;
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<HostQueue>(); }
  Memory host_memory() override { return nullptr; }
};

}  // namespace hitweave::compute
