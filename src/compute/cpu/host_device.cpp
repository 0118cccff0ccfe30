#include "compute/cpu/host_device.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <new>

#include "core/text.hpp"
#include "hitweave/kernel/dispatch.hpp"

namespace hitweave::compute {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kHugePage = 2 << 20;

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

/// Those of this kind of processor, narrowest first.
#if defined(__x86_64__)
constexpr std::array kInstructionSets{Isa::scalar, Isa::avx2, Isa::avx512};
#elif defined(__aarch64__)
constexpr std::array kInstructionSets{Isa::scalar, Isa::neon};
#else
constexpr std::array kInstructionSets{Isa::scalar};
#endif

Target target_of(Isa isa) {
  if (isa == Isa::neon) return Target::neon;
  return isa == Isa::avx512 ? Target::avx512 : (isa == Isa::avx2 ? Target::avx2 : Target::scalar);
}

/// These are the features that cmake/Kernels.cmake switches on.
bool processor_has(Isa isa) {
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2");
  if (isa == Isa::avx2) return avx2;
  if (isa == Isa::avx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
  }
#endif
  return isa == Isa::scalar || isa == Isa::neon;
}

std::vector<DeviceInfo> list_instruction_sets() {
  const std::string name = processor_name();
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::vector<DeviceInfo> devices;
  for (const Isa isa : kInstructionSets) {
    DeviceInfo device{Backend::cpu, 0, name, false, memory, isa, ""};
    if (!BuiltTargets::contains(target_of(isa))) device.problem = std::string(name_of(isa)) + " is not in this build";
    if (!processor_has(isa)) device.problem = "this processor lacks " + std::string(name_of(isa));
    devices.push_back(device);
  }
  return devices;
}

}  // namespace

void HostQueue::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

DeviceMemory HostDevice::allocate(std::size_t bytes) {
  // Kernels hop about in large blocks, where small pages cost a tenth of the time.
  const bool is_large = bytes >= 16 * kHugePage;
  const std::align_val_t alignment{is_large ? kHugePage : kAlignment};
  void* memory = operator new(bytes, alignment, std::nothrow);
  if (memory == nullptr) throw OutOfMemory(info(), bytes);
#if defined(MADV_HUGEPAGE)
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte*>(memory), [alignment](std::byte* own) { operator delete(own, alignment); }};
}

const Driver kCpuDriver{list_instruction_sets, [](const DeviceInfo& info) -> std::unique_ptr<Device> {
                          return std::make_unique<HostDevice>(info, target_of(info.isa));
                        }};

}  // namespace hitweave::compute
