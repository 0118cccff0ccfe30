#include <algorithm>
#include <cstdlib>
#include <memory_resource>
#include <string>
#include <sycl/sycl.hpp>

#include "compute/drivers.hpp"
#include "hitweave/kernel/sycl/errors.hpp"
#include "hitweave/kernel/sycl/work_group.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

struct Nothing {
  void operator()() const {}
};

namespace {

constexpr std::size_t kAlignment = 256;

/// Some runtimes want the size to be a multiple of the alignment.
std::size_t padded(std::size_t bytes) { return (bytes / kAlignment + 1) * kAlignment; }

sycl::queue in_order_queue(const sycl::context& context, const sycl::device& device) {
  const auto rethrow = [](const sycl::exception_list& errors) {
    for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
  };
#if defined(__ADAPTIVECPP__)
  // No submission's own event is ever waited for. On the host device this property deadlocks.
  if (device.is_gpu()) {
    return sycl::queue(context, device, rethrow,
                       sycl::property_list{sycl::property::queue::in_order(),
                                           sycl::property::queue::AdaptiveCpp_coarse_grained_events()});
  }
#endif
  return sycl::queue(context, device, rethrow, sycl::property_list{sycl::property::queue::in_order()});
}

/// Destructors call this, and a failure here repeats one that was reported already.
void free_quietly(void* memory, const sycl::queue& queue) {
  try {
    sycl::free(memory, queue);
  } catch (const sycl::exception&) {
  }
}

class PinnedMemory : public std::pmr::memory_resource {
 public:
  explicit PinnedMemory(sycl::queue queue) : queue_(std::move(queue)) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* memory =
        guarded("pinning host memory", [&] { return sycl::aligned_alloc_host(kAlignment, padded(bytes), queue_); });
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
  }
  void do_deallocate(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    free_quietly(memory, queue_);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  sycl::queue queue_;
};

class SyclQueue : public compute::Queue {
 public:
  SyclQueue(sycl::queue queue, bool is_lent) : queue_(std::move(queue)), is_lent_(is_lent) {}
  ~SyclQueue() override {
    if (is_lent_) return;
    try {
      queue_.wait();
    } catch (const sycl::exception&) {
      // This repeats a failure that was reported already.
    }
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) guarded("a copy", [&] { queue_.memcpy(to, from, bytes); });
  }
  void wait() override {
    guarded("a kernel or a copy", [&] { queue_.wait_and_throw(); });
  }
  void* native() override { return &queue_; }

 private:
  sycl::queue queue_;
  bool is_lent_;
};

/// SYCL has events for commands only, so the fence is a command that does nothing.
class SyclFence : public compute::Fence {
 public:
  void place_in(compute::Queue& queue) override { event_ = idle_after(queue, {}); }
  void wait() override {
    guarded("a kernel or a copy", [&] { event_.wait_and_throw(); });
  }
  void hold_back(compute::Queue& queue) override { idle_after(queue, event_); }

 private:
  static sycl::event idle_after(compute::Queue& queue, const sycl::event& earlier) {
    return guarded("a fence",
                   [&] { return static_cast<sycl::queue*>(queue.native())->single_task(earlier, Nothing{}); });
  }

  sycl::event event_;
};

class SyclDevice : public compute::Device {
 public:
  // The default context keeps the compiled kernels from one reconstructor to the next.
  SyclDevice(const DeviceInfo& info, const sycl::device& device)
      : Device(info, compute::Target::sycl), queue_(in_order_queue(sycl::queue(device).get_context(), device)) {}

  [[nodiscard]] bool runs_on_host() const override { return false; }
  Memory host_memory() override { return std::make_shared<PinnedMemory>(queue_); }

  std::unique_ptr<compute::Queue> make_queue() override {
    return std::make_unique<SyclQueue>(
        guarded("creating a queue", [&] { return in_order_queue(queue_.get_context(), queue_.get_device()); }), false);
  }

  std::unique_ptr<compute::Queue> borrow_queue(NativeQueue native) override {
    const auto* lent = static_cast<const sycl::queue*>(native);
    if (lent == nullptr) return std::make_unique<SyclQueue>(queue_, true);
    if (!lent->is_in_order() || lent->get_context() != queue_.get_context() ||
        lent->get_device() != queue_.get_device())
      throw InputError("a SYCL queue that is lent must be in order, on this device, and in its default context");
    return std::make_unique<SyclQueue>(*lent, true);
  }

  std::unique_ptr<compute::Fence> make_fence() override { return std::make_unique<SyclFence>(); }

  compute::DeviceMemory allocate(std::size_t bytes) override {
    void* memory =
        guarded("allocating memory", [&] { return sycl::aligned_alloc_device(kAlignment, padded(bytes), queue_); });
    if (memory == nullptr) throw compute::OutOfMemory(info(), bytes);
    return {static_cast<std::byte*>(memory), [queue = queue_](std::byte* own) { free_quietly(own, queue); }};
  }

 private:
  sycl::queue queue_;
};

/// GPUs first. FPGAs, and their emulator, belong to a back end of their own.
std::vector<sycl::device> sycl_devices(Backend backend) {
#if defined(HITWEAVE_FPGA_EMULATOR)
  // The OpenCL loader reads this when it is first called.
  setenv("OCL_ICD_VENDORS", HITWEAVE_FPGA_EMULATOR, 0);
#endif
#if defined(__x86_64__) && !defined(__ADAPTIVECPP__) && !defined(__SYCL_DEVICE_ONLY__)
  // Left to choose, Intel's OpenCL compiler aborts on a CPU that it does not know, such as AMD's Zen 5.
  if (__builtin_cpu_supports("avx2")) setenv("CL_CONFIG_CPU_TARGET_ARCH", "core-avx2", 0);
#endif
  std::vector<sycl::device> devices = sycl::device::get_devices();
  std::erase_if(devices, [&](const sycl::device& device) {
    const bool is_fpga = device.get_platform().get_info<sycl::info::platform::name>().find("FPGA") != std::string::npos;
    return is_fpga != (backend == Backend::fpga);
  });
  std::stable_partition(devices.begin(), devices.end(), [](const sycl::device& device) { return device.is_gpu(); });
  return devices;
}

std::string problem_with(const sycl::device& device) {
#if defined(__ACPP_USE_ACCELERATED_CPU__) || defined(__ACPP_ENABLE_LLVM_SSCP_TARGET__)
  // Seen in 24.06 with clang 16: a work-item's values are lost across barriers, and no error is raised.
  if (!device.is_gpu()) return "AdaptiveCpp's CPU compiler miscompiles these kernels; use the target omp.library-only";
#endif
  if (!device.has(sycl::aspect::usm_device_allocations) || !device.has(sycl::aspect::usm_host_allocations)) {
    return "it has no unified shared memory";
  }
  if (device.get_info<sycl::info::device::max_work_group_size>() < 2 * kTeamSize)
    return "its work-groups are too small";
  return "";
}

template <Backend kBackend>
std::vector<DeviceInfo> list_sycl_devices() {
#if defined(__ADAPTIVECPP__)
  const std::string compiler = " (AdaptiveCpp)";
#else
  const std::string compiler = " (DPC++)";
#endif
  std::vector<DeviceInfo> devices;
  std::string absence = "the SYCL runtime found no device";
  try {
    for (const sycl::device& device : sycl_devices(kBackend)) {
      std::string name = device.get_info<sycl::info::device::name>();
      name.erase(name.find_last_not_of(' ') + 1);
      const std::size_t memory = device.is_gpu() ? device.get_info<sycl::info::device::global_mem_size>() : 0;
      devices.push_back({kBackend, static_cast<int>(devices.size()),
                         name.starts_with("AdaptiveCpp") ? name : name + compiler, device.is_gpu(), memory,
                         Isa::automatic, problem_with(device)});
    }
  } catch (const sycl::exception& error) {
    absence += std::string(": ") + error.what();
  }
  if (devices.empty()) devices.push_back({kBackend, 0, "", false, 0, Isa::automatic, absence});
  return devices;
}

std::unique_ptr<compute::Device> open_sycl_device(const DeviceInfo& info) {
  return guarded("starting",
                 [&] { return std::make_unique<SyclDevice>(info, sycl_devices(info.backend).at(info.index)); });
}

}  // namespace
}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE

template <>
hitweave::compute::Driver hitweave::compute::driver_for<hitweave::compute::Target::sycl>() {
  return {list_sycl_devices<Backend::sycl>, open_sycl_device};
}

hitweave::compute::Driver hitweave::compute::fpga_driver() {
  return {list_sycl_devices<Backend::fpga>, open_sycl_device};
}
