#include <memory_resource>
#include <optional>
#include <string>

#include "compute/drivers.hpp"
#include "compute/gpu/selection.hpp"
#include "hitweave/error.hpp"
#include "hitweave/kernel/gpu/runtime.hpp"

#if defined(HITWEAVE_TARGET_ALPAKA_CUDA)
#include "compute/alpaka/cuda_stream.hpp"
#else
#include "compute/gpu/stream.hpp"
#endif

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

void require(HITWEAVE_GPU(Error_t) status, const char* action) {
  if (status == HITWEAVE_GPU(Success)) return;
  static_cast<void>(HITWEAVE_GPU(GetLastError)());  // or the next launch would report it again
  const std::string message = std::string("the GPU failed in ") + action + ": " + HITWEAVE_GPU(GetErrorString)(status);
  // A kernel's first launch takes memory too, for its code and its threads' stacks.
  if (status == HITWEAVE_GPU(ErrorMemoryAllocation)) throw compute::OutOfMemory(message);
  throw Error(message);
}

namespace {

#if defined(HITWEAVE_TARGET_HIP)
constexpr Backend kBackend = Backend::hip;
using Properties = hipDeviceProp_t;
hipError_t pin(void** memory, std::size_t bytes) { return hipHostMalloc(memory, bytes, hipHostMallocPortable); }
hipError_t unpin(void* memory) { return hipHostFree(memory); }
#else
constexpr Backend kBackend =
    compute::Target::HITWEAVE_TARGET == compute::Target::cuda ? Backend::cuda : Backend::alpaka;
using Properties = cudaDeviceProp;
cudaError_t pin(void** memory, std::size_t bytes) { return cudaHostAlloc(memory, bytes, cudaHostAllocPortable); }
cudaError_t unpin(void* memory) { return cudaFreeHost(memory); }
#endif

// Errors in releasing are ignored throughout: they repeat a failure that was reported already.

class PinnedMemory : public std::pmr::memory_resource {
 public:
  explicit PinnedMemory(int device) : device_(device) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    const Selection selection(device_);
    void* memory = nullptr;
    require(pin(&memory, bytes), "pinning host memory");
    return memory;
  }
  void do_deallocate(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    const Selection selection(device_);
    static_cast<void>(unpin(memory));
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  int device_;
};

class GpuQueue : public compute::Queue {
 public:
  /// With a `NativeQueue`, it borrows that.
  template <class... Lent>
  GpuQueue(int device, CardTraits card, Lent... lent) : device_(device) {
    const Selection selection(device_);
    stream_.emplace(device, card, lent...);
  }
  ~GpuQueue() override {
    const Selection selection(device_);
    stream_.reset();
  }

  [[nodiscard]] HITWEAVE_GPU(Stream_t) stream() const { return stream_->handle(); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    require(HITWEAVE_GPU(MemcpyAsync)(to, from, bytes, HITWEAVE_GPU(MemcpyDefault), stream()), "a copy");
  }
#if defined(HITWEAVE_TARGET_CUDA) && CUDART_VERSION >= 13000
  void copy_all(void* const* to, const void* const* from, const std::size_t* bytes, std::size_t count) override {
    cudaMemcpyAttributes attributes{};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    std::size_t from_first = 0;
    require(cudaMemcpyBatchAsync(to, from, bytes, count, &attributes, &from_first, 1, stream()), "a copy");
  }
#endif
  void wait() override { require(HITWEAVE_GPU(StreamSynchronize)(stream()), "a kernel or a copy"); }
  bool is_idle() override {
    const auto status = HITWEAVE_GPU(StreamQuery)(stream());
    if (status != HITWEAVE_GPU(ErrorNotReady)) require(status, "a kernel or a copy");
#if defined(HITWEAVE_TARGET_HIP)
    static_cast<void>(hipGetLastError());  // which "not ready" is too
#endif
    return status == HITWEAVE_GPU(Success);
  }
  void* native() override { return stream_->for_launcher(); }

 private:
  int device_;
  std::optional<Stream> stream_;
};

class GpuFence : public compute::Fence {
 public:
  explicit GpuFence(int device) : device_(device) {
    const Selection selection(device_);
    require(HITWEAVE_GPU(EventCreateWithFlags)(&event_, HITWEAVE_GPU(EventDisableTiming)), "creating an event");
  }
  ~GpuFence() override {
    const Selection selection(device_);
    static_cast<void>(HITWEAVE_GPU(EventDestroy)(event_));
  }

  void place_in(compute::Queue& queue) override {
    require(HITWEAVE_GPU(EventRecord)(event_, stream_of(queue)), "recording an event");
  }
  void wait() override {
    const Selection selection(device_);
    require(HITWEAVE_GPU(EventSynchronize)(event_), "a kernel or a copy");
  }
  void hold_back(compute::Queue& queue) override {
    require(HITWEAVE_GPU(StreamWaitEvent)(stream_of(queue), event_, 0), "waiting for an event");
  }

 private:
  static HITWEAVE_GPU(Stream_t) stream_of(compute::Queue& queue) { return static_cast<GpuQueue&>(queue).stream(); }

  int device_;
  HITWEAVE_GPU(Event_t) event_ = nullptr;
};

class GpuDevice : public compute::Device {
 public:
  explicit GpuDevice(const DeviceInfo& info) : Device(info, compute::Target::HITWEAVE_TARGET) {
    Properties properties{};
    require(HITWEAVE_GPU(GetDeviceProperties)(&properties, info.index), "reading its properties");
    card_ = {properties.warpSize, properties.major};
  }

  [[nodiscard]] bool runs_on_host() const override { return false; }
  std::shared_ptr<void> select() override {
    const auto selection = std::make_shared<Selection>(info().index);
    require(selection->status(), "starting");
    return selection;
  }
  std::unique_ptr<compute::Queue> make_queue() override { return std::make_unique<GpuQueue>(info().index, card_); }
  std::unique_ptr<compute::Queue> borrow_queue(NativeQueue native) override {
    return std::make_unique<GpuQueue>(info().index, card_, native);
  }
  std::unique_ptr<compute::Fence> make_fence() override { return std::make_unique<GpuFence>(info().index); }
#if defined(HITWEAVE_TARGET_CUDA)
  bool can_read(const void* address) override {
    cudaPointerAttributes attributes{};
    require(cudaPointerGetAttributes(&attributes, address), "looking up an address");
    return attributes.type == cudaMemoryTypeDevice ? attributes.device == info().index
                                                   : attributes.type != cudaMemoryTypeUnregistered;
  }
#endif
  Memory host_memory() override { return std::make_shared<PinnedMemory>(info().index); }

  compute::DeviceMemory allocate(std::size_t bytes) override {
    const Selection selection(info().index);
    void* memory = nullptr;
    const auto status = HITWEAVE_GPU(Malloc)(&memory, bytes);
    if (status == HITWEAVE_GPU(ErrorMemoryAllocation)) {
      static_cast<void>(HITWEAVE_GPU(GetLastError)());
      throw compute::OutOfMemory(info(), bytes);
    }
    require(status, "allocating memory");
    return {static_cast<std::byte*>(memory), [device = info().index](std::byte* own) {
              const Selection selected(device);
              static_cast<void>(HITWEAVE_GPU(Free)(own));
            }};
  }

 private:
  CardTraits card_{};
};

__global__ void probe() {}

/// Empty if this build has code that the device runs.
std::string problem_with(int index) {
  HITWEAVE_GPU(FuncAttributes) attributes{};
  const Selection selection(index);
  auto status = selection.status();
  if (status == HITWEAVE_GPU(Success)) {
    status = HITWEAVE_GPU(FuncGetAttributes)(&attributes, reinterpret_cast<const void*>(probe));
  }
  static_cast<void>(HITWEAVE_GPU(GetLastError)());
  return status == HITWEAVE_GPU(Success) ? "" : HITWEAVE_GPU(GetErrorString)(status);
}

std::vector<DeviceInfo> list_gpus() {
  int count = 0;
  const auto status = HITWEAVE_GPU(GetDeviceCount)(&count);
  if (status != HITWEAVE_GPU(Success) || count == 0) {
    const std::string reason = HITWEAVE_GPU(GetErrorString)(status);
    return {{kBackend, 0, "", true, 0, Isa::automatic, "no GPU or no suitable driver was found (" + reason + ")"}};
  }
  std::vector<DeviceInfo> devices;
  for (int index = 0; index < count; ++index) {
    Properties properties{};
    const auto read = HITWEAVE_GPU(GetDeviceProperties)(&properties, index);
    // Probing opens a context, which would cost memory on the cards that other jobs use.
    const std::string problem = read != HITWEAVE_GPU(Success) ? HITWEAVE_GPU(GetErrorString)(read)
                                : count == 1                  ? problem_with(index)
                                                              : "";
    devices.push_back({kBackend, index, properties.name, true, properties.totalGlobalMem, Isa::automatic, problem});
  }
  return devices;
}

std::unique_ptr<compute::Device> open_gpu(const DeviceInfo& info) {
  const std::string problem = problem_with(info.index);
  if (!problem.empty()) throw Error(info.name + " cannot run this build: " + problem);
  return std::make_unique<GpuDevice>(info);
}

}  // namespace
}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE

template <>
hitweave::compute::Driver hitweave::compute::driver_for<hitweave::compute::Target::HITWEAVE_TARGET>() {
  return {list_gpus, open_gpu};
}
