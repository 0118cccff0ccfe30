#include <fmt/format.h>

#include <array>

#include "compute/cpu/host_device.hpp"
#include "hitweave/kernel/check/fibers.hpp"
#include "hitweave/kernel/dispatch.hpp"

namespace hitweave::compute {
namespace {

constexpr std::array kWidths{1, 32, 64};

class CheckQueue : public HostQueue {
 public:
  explicit CheckQueue(int width) : fibers_(width) {}
  void* native() override { return &fibers_; }

 private:
  Fibers fibers_;
};

class CheckDevice : public HostDevice {
 public:
  explicit CheckDevice(const DeviceInfo& info) : HostDevice(info, Target::check) {}

  DeviceMemory allocate(std::size_t bytes) override {
    DeviceMemory memory = HostDevice::allocate(bytes);
    Fibers::poison(memory.get(), bytes);
    return memory;
  }
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<CheckQueue>(kWidths.at(info().index)); }
};

std::vector<DeviceInfo> list_widths() {
  if (!BuiltTargets::contains(Target::check)) {
    return {{Backend::check, 0, "", false, 0, Isa::automatic, "not in this build; see HITWEAVE_CPU_TARGETS"}};
  }
  std::vector<DeviceInfo> devices;
  for (const int width : kWidths) {
    const int index = static_cast<int>(devices.size());
    devices.push_back({Backend::check, index, fmt::format("shuffled team of {}", width), false, 0, Isa::automatic, ""});
  }
  return devices;
}

}  // namespace

const Driver kCheckDriver{
    list_widths, [](const DeviceInfo& info) -> std::unique_ptr<Device> { return std::make_unique<CheckDevice>(info); }};

}  // namespace hitweave::compute
