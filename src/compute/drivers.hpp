#pragma once

#include <memory>
#include <vector>

#include "hitweave/kernel/device.hpp"

namespace hitweave::compute {

/// What a back end offers. `list` never throws; it says in `problem` why a device cannot be used.
struct Driver {
  std::vector<DeviceInfo> (*list)();
  std::unique_ptr<Device> (*open)(const DeviceInfo&);
};

extern const Driver kCpuDriver;
extern const Driver kCheckDriver;

/// Defined for the targets that are built: CUDA, HIP, SYCL and Alpaka.
template <Target kTarget>
Driver driver_for();
template <>
Driver driver_for<Target::cuda>();
template <>
Driver driver_for<Target::hip>();
template <>
Driver driver_for<Target::sycl>();
template <>
Driver driver_for<Target::alpaka_cpu>();
template <>
Driver driver_for<Target::alpaka_cuda>();

Driver fpga_driver();

using Devices = std::vector<std::shared_ptr<Device>>;

/// Throws, with the reason, if a device that was asked for cannot be used.
Devices open_devices(const Options& options);

}  // namespace hitweave::compute
