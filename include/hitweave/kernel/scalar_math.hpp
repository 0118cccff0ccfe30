#pragma once

// Operations on single numbers that round alike on every target.

#include <cstdint>

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN float select(bool condition, float yes, float no) { return condition ? yes : no; }
HITWEAVE_FN int select(bool condition, int yes, int no) { return condition ? yes : no; }
HITWEAVE_FN bool any(bool condition) { return condition; }
HITWEAVE_FN int min(int a, int b) { return a < b ? a : b; }
HITWEAVE_FN int max(int a, int b) { return a > b ? a : b; }
HITWEAVE_FN std::int64_t min(std::int64_t a, std::int64_t b) { return a < b ? a : b; }
HITWEAVE_FN std::int64_t max(std::int64_t a, std::int64_t b) { return a > b ? a : b; }
HITWEAVE_FN int wrapping_difference(int a, int b) {
  return static_cast<int>(static_cast<std::uint32_t>(a) - static_cast<std::uint32_t>(b));
}
HITWEAVE_FN float to_float(int value) { return static_cast<float>(value); }
HITWEAVE_FN float look_up(const float* table, int /*size*/, int index) { return table[index]; }
HITWEAVE_FN int look_up(const int* table, int /*size*/, int index) { return table[index]; }
HITWEAVE_FN float gather(const float* base, int index) { return base[index]; }
HITWEAVE_FN int gather(const int* base, int index) { return base[index]; }
HITWEAVE_FN int truncate(float value) { return static_cast<int>(value); }

/// A place in an array of records of four floats.
template <class Index>
class RecordPlaces {
 public:
  HITWEAVE_FN explicit RecordPlaces(Index index) : index_(index) {}

  template <class Record>
  HITWEAVE_FN void read(const Record* records, float& a, float& b, float& c, float& d) const {
    const auto [first, second, third, fourth] = records[index_];
    a = first;
    b = second;
    c = third;
    d = fourth;
  }

 private:
  Index index_;
};

// Targets differ in which of two zeros, or of a NaN and a number, `min` and `max` return.
// Kernels keep NaNs out and do not let the sign of such a zero reach a result.
#if defined(HITWEAVE_TARGET_CUDA) || defined(HITWEAVE_TARGET_HIP)

HITWEAVE_FN float min(float a, float b) { return fminf(a, b); }
HITWEAVE_FN float max(float a, float b) { return fmaxf(a, b); }
HITWEAVE_FN float abs(float value) { return fabsf(value); }
HITWEAVE_FN float sqrt(float value) { return sqrtf(value); }
HITWEAVE_FN float fused(float a, float b, float c) { return fmaf(a, b, c); }
HITWEAVE_FN float copy_sign(float size, float sign) { return copysignf(size, sign); }
HITWEAVE_FN int count_bits(std::uint32_t bits) { return static_cast<int>(__popc(bits)); }
HITWEAVE_FN int lowest_bit(std::uint32_t bits) { return static_cast<int>(__ffs(static_cast<int>(bits))) - 1; }
HITWEAVE_FN int highest_bit(std::uint32_t bits) { return 31 - static_cast<int>(__clz(static_cast<int>(bits))); }
HITWEAVE_FN std::uint32_t bits_of(float value) { return __float_as_uint(value); }
HITWEAVE_FN float float_of(std::uint32_t bits) { return __uint_as_float(bits); }

#else

#if defined(__SYCL_DEVICE_ONLY__)
HITWEAVE_FN float min(float a, float b) { return __builtin_fminf(a, b); }
HITWEAVE_FN float max(float a, float b) { return __builtin_fmaxf(a, b); }
#else
HITWEAVE_FN float min(float a, float b) { return a < b ? a : b; }
HITWEAVE_FN float max(float a, float b) { return a > b ? a : b; }
#endif
HITWEAVE_FN float abs(float value) { return __builtin_fabsf(value); }
HITWEAVE_FN float copy_sign(float size, float sign) { return __builtin_copysignf(size, sign); }
HITWEAVE_FN int count_bits(std::uint32_t bits) { return __builtin_popcount(bits); }
HITWEAVE_FN int lowest_bit(std::uint32_t bits) { return __builtin_ctz(bits); }
HITWEAVE_FN int highest_bit(std::uint32_t bits) { return 31 - __builtin_clz(bits); }
HITWEAVE_FN std::uint32_t bits_of(float value) { return __builtin_bit_cast(std::uint32_t, value); }
HITWEAVE_FN float float_of(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }

/// a * b + c with one rounding. Portable x86-64 code has to call the C library for it.
HITWEAVE_FN float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

HITWEAVE_FN float sqrt(float value) {
#if defined(__CUDA_ARCH__)
  return __nvvm_sqrt_rn_f(value);  // clang's own square root for NVIDIA is the approximate one
#else
  return __builtin_sqrtf(value);
#endif
}

#endif

/// c - a * b, likewise.
HITWEAVE_FN float less_product(float c, float a, float b) { return fused(-a, b, c); }

HITWEAVE_FN float as_floats(int bits) { return float_of(static_cast<std::uint32_t>(bits)); }
HITWEAVE_FN int as_ints(float value) { return static_cast<int>(bits_of(value)); }

/// A word that sorts as the float does.
HITWEAVE_FN std::uint32_t ordered_bits(float value) {
  return bits_of(value) ^ (static_cast<std::uint32_t>(as_ints(value) >> 31) | 1U << 31);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
