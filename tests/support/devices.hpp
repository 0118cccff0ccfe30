#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "hitweave/device.hpp"

namespace hitweave {

void PrintTo(const DeviceInfo& device, std::ostream* out);

}  // namespace hitweave

namespace hitweave::test {

/// The first call prints the others, each with the reason.
const std::vector<DeviceInfo>& usable_devices();

/// Runs on every usable device of every back end.
class OnDevice : public testing::TestWithParam<DeviceInfo> {
 protected:
  [[nodiscard]] static Options options();
};

std::string device_label(const testing::TestParamInfo<DeviceInfo>& info);

#define HITWEAVE_ON_EVERY_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(OnDevice, Suite, testing::ValuesIn(usable_devices()), device_label)

}  // namespace hitweave::test
