#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "hitweave/device.hpp"

namespace hitweave {

void PrintTo(const DeviceInfo& device, std::ostream* out);

}  // namespace hitweave

namespace hitweave::test {

/// Runs on every device of every back end, and skips, with the reason, those that cannot be used.
class OnDevice : public testing::TestWithParam<DeviceInfo> {
 protected:
  void SetUp() override;
  [[nodiscard]] static Options options();
};

std::string device_label(const testing::TestParamInfo<DeviceInfo>& info);

#define HITWEAVE_ON_EVERY_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(OnDevice, Suite, testing::ValuesIn(list_devices()), device_label)

}  // namespace hitweave::test
