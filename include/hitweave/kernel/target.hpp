#pragma once

#include <cstdint>

namespace hitweave::compute {

/// One compilation of the kernels: a back end, and for the CPU an instruction set.
enum class Target : std::uint8_t { scalar, avx2, avx512, check, cuda, hip, sycl };

}  // namespace hitweave::compute
