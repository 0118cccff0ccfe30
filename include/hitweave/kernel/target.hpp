#pragma once

#include <cstdint>

namespace hitweave::compute {

/// One compilation of the kernels: a back end, and for the CPU an instruction set.
enum class Target : std::uint8_t { scalar, avx2, avx512, neon, check, cuda, hip, sycl, alpaka_cpu, alpaka_cuda };

}  // namespace hitweave::compute
