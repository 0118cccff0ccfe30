#include "support/devices.hpp"

#include <fmt/format.h>

namespace hitweave {

void PrintTo(const DeviceInfo& device, std::ostream* out) { *out << name_of(device.backend) << " " << device.name; }

}  // namespace hitweave

namespace hitweave::test {

namespace {

std::vector<DeviceInfo> find_usable_devices() {
  std::vector<DeviceInfo> devices = list_devices();
  std::erase_if(devices, [](const DeviceInfo& device) {
    if (device.backend == Backend::fpga) return true;  // it has a design, and tests, of its own
    if (device.problem.empty()) return false;
    fmt::print("Skipping the kernel tests on {}: {}\n", device_label({device, 0}), device.problem);
    return true;
  });
  return devices;
}

}  // namespace

const std::vector<DeviceInfo>& usable_devices() {
  static const std::vector<DeviceInfo> devices = find_usable_devices();
  return devices;
}

Options OnDevice::options() {
  return {.backend = GetParam().backend, .device = GetParam().index, .isa = GetParam().isa};
}

std::string device_label(const testing::TestParamInfo<DeviceInfo>& info) {
  const DeviceInfo& device = info.param;
  return fmt::format("{}_{}", name_of(device.backend),
                     device.backend == Backend::cpu ? std::string(name_of(device.isa)) : std::to_string(device.index));
}

}  // namespace hitweave::test
