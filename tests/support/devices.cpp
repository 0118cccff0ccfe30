#include "support/devices.hpp"

#include <fmt/format.h>

#include <set>

namespace hitweave {

void PrintTo(const DeviceInfo& device, std::ostream* out) { *out << name_of(device.backend) << " " << device.name; }

}  // namespace hitweave

namespace hitweave::test {

void OnDevice::SetUp() {
  const DeviceInfo& device = GetParam();
  if (device.problem.empty()) return;
  static std::set<std::string> named;
  const std::string label = device_label({device, 0});
  if (named.insert(label).second) fmt::print("Skipping all tests on {}: {}\n", label, device.problem);
  GTEST_SKIP();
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
