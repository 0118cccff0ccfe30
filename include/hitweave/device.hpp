#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hitweave {

/// `automatic` takes the first GPU that can be used, or else the CPU. `check` is for kernel authors:
/// it runs GPU teams on the CPU, slowly and in a shuffled order. `fpga` serves the VELO alone.
enum class Backend : std::uint8_t { automatic, cpu, cuda, hip, sycl, check, fpga, alpaka };

/// The CPU back end's instruction set. `automatic` takes the widest that the processor has.
enum class Isa : std::uint8_t { automatic, scalar, avx2, avx512, neon };

/// The names that the command line uses. An unknown one is an `InputError`.
std::string_view name_of(Backend backend);
std::string_view name_of(Isa isa);
Backend backend_named(std::string_view name);
Isa isa_named(std::string_view name);

namespace compute {
class Device;
class Step;
}  // namespace compute

/// Makes a step of your own for one device; see hitweave/kernel/kernel_step.hpp.
using StepMaker = std::function<std::unique_ptr<compute::Step>(compute::Device&)>;

/// Where to run, and which tables to make. None of this changes a value in a result.
struct Options {
  Backend backend = Backend::automatic;
  int device = 0;
  int threads = 0;  ///< for the CPU back end, and for reading and writing; 0 is all
  Isa isa = Isa::automatic;
  std::size_t memory_bytes = 0;  ///< cap on each device's working memory; 0 leaves it to the library

  /// Several devices of the back end, in place of `device`. An index may repeat.
  std::vector<int> devices = {};

  /// The result has only these, and `events`. Empty is all.
  std::vector<std::string> tables = {};

  /// These follow the detector's own steps on the device, and their tables join the result.
  std::vector<StepMaker> steps = {};
};

/// A queue of the caller's: a `cudaStream_t`, a `hipStream_t`, a pointer to an in-order `sycl::queue`, or what
/// hitweave/alpaka.hpp makes of an Alpaka queue. Null is the default stream of CUDA and HIP. The CPU ignores it.
using NativeQueue = void*;

struct DeviceInfo {
  Backend backend = Backend::cpu;
  int index = 0;
  std::string name;
  bool is_gpu = false;
  std::size_t memory_bytes = 0;
  Isa isa = Isa::automatic;  ///< the CPU back end has one entry for each instruction set
  std::string problem;       ///< why it cannot be used; empty if it can
};

/// Every device of every back end. A back end without a device has one entry that says why.
std::vector<DeviceInfo> list_devices();

/// For `Options::devices`, from text such as "0,1", or "all" for every one that the back end can use.
std::vector<int> devices_named(std::string_view text, Backend backend);

}  // namespace hitweave
