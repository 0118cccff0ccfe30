#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "compute/drivers.hpp"
#include "core/text.hpp"
#include "hitweave/kernel/dispatch.hpp"

namespace hitweave {
namespace {

using compute::Driver;
using compute::Target;

constexpr std::array<std::string_view, 8> kBackendNames{"auto", "cpu",   "cuda", "hip",
                                                        "sycl", "check", "fpga", "alpaka"};
constexpr std::array<std::string_view, 5> kIsaNames{"auto", "scalar", "avx2", "avx512", "neon"};

template <class Enum, class Names>
Enum named(const Names& names, std::string_view name, std::string_view what) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    throw InputError(fmt::format("unknown {} {}; choose from {}", what, shown(name), listed(names)));
  return static_cast<Enum>(found - names.begin());
}

template <Target kTarget>
Driver optional_driver() {
  if constexpr (compute::BuiltTargets::contains(kTarget)) return compute::driver_for<kTarget>();
  return {nullptr, nullptr};
}

/// Cards come first, under CUDA's numbers.
std::vector<DeviceInfo> list_alpaka_devices() {
  std::vector<DeviceInfo> devices;
  for (const Driver& driver : {optional_driver<Target::alpaka_cuda>(), optional_driver<Target::alpaka_cpu>()}) {
    if (driver.list == nullptr) continue;
    for (DeviceInfo device : driver.list()) {
      device.index = static_cast<int>(devices.size());
      if (!device.name.empty()) devices.push_back(device);
    }
  }
  return devices;
}

std::unique_ptr<compute::Device> open_alpaka_device(const DeviceInfo& info) {
  return (info.is_gpu ? optional_driver<Target::alpaka_cuda>() : optional_driver<Target::alpaka_cpu>()).open(info);
}

Driver driver_of(Backend backend) {
  switch (backend) {
    case Backend::cuda:
      return optional_driver<Target::cuda>();
    case Backend::hip:
      return optional_driver<Target::hip>();
    case Backend::sycl:
      return optional_driver<Target::sycl>();
    case Backend::fpga:
      if constexpr (compute::kFpgaIsBuilt) return compute::fpga_driver();
      return {nullptr, nullptr};
    case Backend::alpaka:
      if (!compute::BuiltTargets::contains(Target::alpaka_cpu)) return {nullptr, nullptr};
      return {list_alpaka_devices, open_alpaka_device};
    case Backend::check:
      return compute::kCheckDriver;
    default:
      return compute::kCpuDriver;
  }
}

std::vector<DeviceInfo> devices_of(Backend backend) {
  if (const auto list = driver_of(backend).list) return list();
  DeviceInfo absent;
  absent.backend = backend;
  absent.problem = backend == Backend::cuda
                       ? "not in this build; it is built when CMake finds nvcc"
                       : fmt::format("not in this build; `make {0}` builds build/{0}/bin/hitweave", name_of(backend));
  if (backend == Backend::alpaka) absent.problem = "not in this build; `cmake --preset alpaka` takes your Alpaka 2";
  return {absent};
}

DeviceInfo choose(Backend backend, int index, Isa isa) {
  const std::vector<DeviceInfo> devices = devices_of(backend);
  // The CPU's instruction sets are listed narrowest first.
  for (auto device = devices.rbegin(); device != devices.rend(); ++device) {
    const bool any_isa = backend != Backend::cpu || isa == Isa::automatic;
    if (device->index != index || !(any_isa || device->isa == isa)) continue;
    if (device->problem.empty()) return *device;
    if (backend == Backend::cpu && any_isa) continue;
    throw Error(fmt::format("the {} back end cannot run: {}", name_of(backend), device->problem));
  }
  if (backend == Backend::cpu && index == 0)
    throw Error(fmt::format("the cpu back end cannot run: this processor lacks {}", name_of(isa)));
  if (devices.front().name.empty()) {
    throw Error(fmt::format("the {} back end cannot run: {}", name_of(backend), devices.front().problem));
  }
  throw InputError(fmt::format("the {} back end has no device {}; see `hitweave devices`", name_of(backend), index));
}

Backend automatic_backend(int index) {
  for (const Backend backend : {Backend::cuda, Backend::hip, Backend::sycl}) {
    for (const DeviceInfo& device : devices_of(backend)) {
      if (device.is_gpu && device.problem.empty() && device.index == index) return backend;
    }
  }
  return Backend::cpu;
}

}  // namespace

std::string_view name_of(Backend backend) { return kBackendNames.at(static_cast<std::size_t>(backend)); }
std::string_view name_of(Isa isa) { return kIsaNames.at(static_cast<std::size_t>(isa)); }
Backend backend_named(std::string_view name) { return named<Backend>(kBackendNames, name, "back end"); }
Isa isa_named(std::string_view name) { return named<Isa>(kIsaNames, name, "instruction set"); }

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> all;
  for (const Backend backend :
       {Backend::cpu, Backend::cuda, Backend::hip, Backend::sycl, Backend::alpaka, Backend::fpga, Backend::check}) {
    const std::vector<DeviceInfo> devices = devices_of(backend);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

std::vector<int> devices_named(std::string_view text, Backend backend) {
  std::vector<int> indices;
  if (text == "all") {
    // SYCL and Alpaka list the processor beside the cards, and it would only hold them up.
    const std::vector<DeviceInfo> devices = devices_of(backend == Backend::automatic ? automatic_backend(0) : backend);
    for (const DeviceInfo& device : devices) {
      const bool is_like_first = device.is_gpu == devices.front().is_gpu;
      if (device.problem.empty() && is_like_first && std::ranges::count(indices, device.index) == 0)
        indices.push_back(device.index);
    }
    return indices;
  }
  for (const std::string& word : split_at_commas(text)) {
    int& index = indices.emplace_back(-1);
    if (std::from_chars(word.data(), word.data() + word.size(), index).ptr == word.data() + word.size() && index >= 0)
      continue;
    throw InputError(fmt::format("a device is a number, a list such as 0,1, or all; not {}", shown(text)));
  }
  return indices;
}

namespace compute {

OutOfMemory::OutOfMemory(const DeviceInfo& device, std::size_t bytes)
    : Error(fmt::format("out of memory: {} could not give another {} bytes", device.name, bytes)) {}

DeviceMemory Device::upload(const void* data, std::size_t bytes) {
  const auto selected = select();
  DeviceMemory memory = allocate(bytes);
  const std::unique_ptr<Queue> queue = make_queue();
  queue->copy(memory.get(), data, bytes);
  queue->wait();
  return memory;
}

Devices open_devices(const Options& options) {
  constexpr std::size_t kMostDevices = 64;
  const std::vector<int> indices = options.devices.empty() ? std::vector{options.device} : options.devices;
  if (indices.size() > kMostDevices)
    throw InputError(fmt::format("{} devices are too many; the limit is {}", indices.size(), kMostDevices));
  Backend backend = options.backend;
  if (backend == Backend::automatic)
    backend = options.isa == Isa::automatic ? automatic_backend(indices.front()) : Backend::cpu;
  Devices devices;
  for (const int index : indices) {
    // This throws for a back end that is not in the build, whose driver cannot open anything.
    const DeviceInfo info = choose(backend, index, options.isa);
    devices.push_back(driver_of(backend).open(info));
  }
  return devices;
}

}  // namespace compute
}  // namespace hitweave
