#pragma once

#include <cstddef>
#include <memory>

#include "hitweave/device.hpp"
#include "hitweave/error.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"
#include "hitweave/table.hpp"

namespace hitweave::compute {

using DeviceMemory = std::shared_ptr<std::byte>;

/// An allocation failed, and the device is otherwise unharmed.
class OutOfMemory : public Error {
 public:
  using Error::Error;
  OutOfMemory(const DeviceInfo& device, std::size_t bytes);
};

/// A point in a queue, which the host or another queue can wait for even when the queue is gone. On a device that has
/// done everything by the time a call returns, there is nothing to wait for.
class Fence {
 public:
  virtual ~Fence() = default;
  virtual void place_in(Queue& /*queue*/) {}
  virtual void wait() {}
  virtual void hold_back(Queue& /*queue*/) {}
};

/// An opened device: its memory and its queues.
class Device {
 public:
  Device(DeviceInfo info, Target target) : info_(std::move(info)), target_(target) {}
  virtual ~Device() = default;

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] Target target() const { return target_; }

  /// Whether kernels run on the calling thread and read host memory in place.
  [[nodiscard]] virtual bool runs_on_host() const = 0;

  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;

  /// Wraps a queue that stays the caller's; see `NativeQueue`.
  virtual std::unique_ptr<Queue> borrow_queue(NativeQueue /*native*/) { return make_queue(); }
  virtual std::unique_ptr<Fence> make_fence() { return std::make_unique<Fence>(); }

  /// False where the runtime knows that kernels would fault on this address.
  [[nodiscard]] virtual bool can_read(const void* /*address*/) { return true; }

  /// Host memory that queues copy from and to without blocking.
  virtual Memory host_memory() = 0;

  /// Where a runtime has a current device for each thread, this is it for as long as the answer lives. Kernels need
  /// that.
  [[nodiscard]] virtual std::shared_ptr<void> select() { return nullptr; }

  /// A lasting copy of constant data.
  DeviceMemory upload(const void* data, std::size_t bytes);

 private:
  DeviceInfo info_;
  Target target_;
};

}  // namespace hitweave::compute
