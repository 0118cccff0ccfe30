#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hitweave {

/// `automatic` takes the first GPU that can be used, or else the CPU. `check` is for kernel authors:
/// it runs GPU teams on the CPU, slowly and in a shuffled order. `fpga` serves the VELO alone.
enum class Backend : std::uint8_t { automatic, cpu, cuda, hip, sycl, check, fpga };

/// The CPU back end's instruction set. `automatic` takes the widest that the processor has.
enum class Isa : std::uint8_t { automatic, scalar, avx2, avx512 };

/// The names that the command line uses. An unknown one is an `InputError`.
std::string_view name_of(Backend backend);
std::string_view name_of(Isa isa);
Backend backend_named(std::string_view name);
Isa isa_named(std::string_view name);

/// Where to run. None of this changes a result.
struct Options {
  Backend backend = Backend::automatic;
  int device = 0;
  int threads = 0;  ///< of the CPU back end; 0 is all
  Isa isa = Isa::automatic;
  std::size_t memory_bytes = 0;  ///< cap on working memory; 0 leaves it to the library
};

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

}  // namespace hitweave
