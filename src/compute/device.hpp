#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "compute/stream.hpp"
#include "compute/target.hpp"
#include "hitweave/device.hpp"
#include "hitweave/error.hpp"
#include "hitweave/table.hpp"

namespace hitweave::compute {

using DeviceMemory = std::shared_ptr<std::byte>;

/// An allocation failed, and the device is otherwise unharmed.
class OutOfMemory : public Error {
 public:
  using Error::Error;
  OutOfMemory(const DeviceInfo& device, std::size_t bytes);
};

/// An opened device: its memory and its streams.
class Device {
 public:
  Device(DeviceInfo info, Target target) : info_(std::move(info)), target_(target) {}
  virtual ~Device() = default;

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] Target target() const { return target_; }

  /// Whether kernels run on the calling thread and read host memory in place.
  [[nodiscard]] virtual bool runs_on_host() const = 0;

  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;

  /// Host memory that streams copy from and to without blocking.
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

/// What a back end offers. `list` never throws; it says in `problem` why a device cannot be used.
struct Driver {
  std::vector<DeviceInfo> (*list)();
  std::unique_ptr<Device> (*open)(const DeviceInfo&);
};

extern const Driver kCpuDriver;
extern const Driver kCheckDriver;

/// Defined for the targets that are built: CUDA, HIP and SYCL.
template <Target kTarget>
Driver driver_for();
template <>
Driver driver_for<Target::cuda>();
template <>
Driver driver_for<Target::hip>();
template <>
Driver driver_for<Target::sycl>();

Driver fpga_driver();

/// Throws, with the reason, if the device that was asked for cannot be used.
std::unique_ptr<Device> open_device(const Options& options);

}  // namespace hitweave::compute
