// Alpaka's serial and TBB accelerators.

#include <algorithm>
#include <cstdint>

#include "compute/cpu/host_device.hpp"
#include "hitweave/kernel/alpaka/cpu_queue.hpp"
#include "hitweave/kernel/alpaka/grid.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {
namespace {

struct ShareOfBlock {
  AlpakaCpuQueue::Body body;
  const void* kernel;
  int count;

  template <class Acc>
  ALPAKA_FN_ACC void operator()(const Acc& acc) const {
    const std::int64_t block = alpaka::getIdx<alpaka::Grid, alpaka::Blocks>(acc)[0];
    const int blocks = alpaka::getWorkDiv<alpaka::Grid, alpaka::Blocks>(acc)[0];
    body(kernel, static_cast<int>(block * count / blocks), static_cast<int>((block + 1) * count / blocks));
  }
};

template <class Tag>
class BlockingQueue final : public compute::HostQueue, AlpakaCpuQueue {
 public:
  explicit BlockingQueue(alpaka::QueueCpuBlocking queue) : queue_(std::move(queue)) {}

  void* native() override { return static_cast<AlpakaCpuQueue*>(this); }

  void run(Body body, const void* kernel, int count) override {
    constexpr int kMostBlocks = std::is_same_v<Tag, alpaka::TagCpuSerial> ? 1 : 64;
    if (count > 0)
      alpaka::exec<Accelerator<Tag>>(queue_, grid_of(std::min(count, kMostBlocks), 1),
                                     ShareOfBlock{body, kernel, count});
  }

 private:
  alpaka::QueueCpuBlocking queue_;
};

template <class Tag>
class CpuAccelerator : public compute::HostDevice {
 public:
  explicit CpuAccelerator(const DeviceInfo& info) : HostDevice(info, compute::Target::alpaka_cpu) {}

  std::unique_ptr<compute::Queue> make_queue() override {
    return std::make_unique<BlockingQueue<Tag>>(
        alpaka::QueueCpuBlocking(alpaka::getDevByIdx(alpaka::PlatformCpu{}, 0)));
  }

  std::unique_ptr<compute::Queue> borrow_queue(NativeQueue native) override {
    if (native == nullptr) return make_queue();
    return std::make_unique<BlockingQueue<Tag>>(*static_cast<alpaka::QueueCpuBlocking*>(native));
  }
};

template <class Tag>
DeviceInfo described(int index) {
  DeviceInfo info = compute::kCpuDriver.list().front();
  return {Backend::alpaka, index, info.name + " (" + Tag::get_name() + ")", false, info.memory_bytes,
          Isa::automatic,  ""};
}

std::vector<DeviceInfo> list_accelerators() {
  return {described<alpaka::TagCpuTbbBlocks>(0), described<alpaka::TagCpuSerial>(1)};
}

std::unique_ptr<compute::Device> open_accelerator(const DeviceInfo& info) {
  if (info.name == described<alpaka::TagCpuSerial>(0).name)
    return std::make_unique<CpuAccelerator<alpaka::TagCpuSerial>>(info);
  return std::make_unique<CpuAccelerator<alpaka::TagCpuTbbBlocks>>(info);
}

}  // namespace
}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE

template <>
hitweave::compute::Driver hitweave::compute::driver_for<hitweave::compute::Target::alpaka_cpu>() {
  return {list_accelerators, open_accelerator};
}
