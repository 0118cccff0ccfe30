#pragma once

// SIMD registers through Highway, and the few moves that it has no name for. Its division and square root are exact on
// every instruction set, where other libraries use NEON's estimates.

// The build's flags choose the instruction set. It needs no cryptography, and its registers must have a known size.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_F16C
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
// Lanes that are not live may hold any index, which Highway's assertions forbid.
#define HWY_IS_DEBUG_BUILD 0
#include <hwy/highway.h>

#include <cstdint>

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if defined(HITWEAVE_TARGET_AVX512)
inline constexpr int kLanes = 16;
#elif defined(HITWEAVE_TARGET_AVX2)
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = 4;
#endif

template <class Number>
using Tag = hn::FixedTag<Number, kLanes>;
using FloatTag = Tag<float>;
using IntTag = Tag<std::int32_t>;
using FloatBatch = hn::Vec<FloatTag>;
using IntBatch = hn::Vec<IntTag>;
using FloatBools = hn::Mask<FloatTag>;
using IntBools = hn::Mask<IntTag>;

namespace registers {

/// Combines the upper half with the lower, again and again.
template <class Lanes, class Combine>
HITWEAVE_FN float fold_by_halves(Lanes lanes, hn::Vec<Lanes> values, Combine combine) {
  if constexpr (hn::MaxLanes(lanes) == 1) {
    return hn::GetLane(values);
  } else {
    const hn::Half<Lanes> half;
    return fold_by_halves(half, combine(hn::LowerHalf(half, values), hn::UpperHalf(half, values)), combine);
  }
}

/// The records of four floats `record(first)`, `record(first + 4)` and so on, side by side.
template <class Lanes, class Record>
HITWEAVE_FN hn::Vec<Lanes> every_fourth(Lanes lanes, Record record, int first) {
  if constexpr (hn::MaxLanes(lanes) == 4) {
    return hn::Load(lanes, record(first));
  } else {
    const hn::Half<Lanes> half;
    constexpr int kHalf = static_cast<int>(hn::MaxLanes(half));
    return hn::Combine(lanes, every_fourth(half, record, first + kHalf), every_fourth(half, record, first));
  }
}

#if defined(HITWEAVE_TARGET_AVX512)
// As plain integers, masks let the compiler fold their logic into the comparisons.
HITWEAVE_FN unsigned bits(FloatBools mask) { return mask.raw; }
HITWEAVE_FN FloatBools both(FloatBools a, FloatBools b) { return {static_cast<__mmask16>(a.raw & b.raw)}; }
HITWEAVE_FN FloatBools either(FloatBools a, FloatBools b) { return {static_cast<__mmask16>(a.raw | b.raw)}; }
HITWEAVE_FN FloatBools others(FloatBools mask) { return {static_cast<__mmask16>(~mask.raw)}; }
#else
HITWEAVE_FN unsigned bits(FloatBools mask) {
  std::uint8_t bytes[8];
  hn::StoreMaskBits(FloatTag{}, mask, bytes);
  return bytes[0];
}
HITWEAVE_FN FloatBools both(FloatBools a, FloatBools b) { return hn::And(a, b); }
HITWEAVE_FN FloatBools either(FloatBools a, FloatBools b) { return hn::Or(a, b); }
HITWEAVE_FN FloatBools others(FloatBools mask) { return hn::Not(mask); }
#endif

/// A lane whose index is out of range gets any value.
HITWEAVE_FN FloatBatch permute(FloatBatch values, IntBatch at) {
  return hn::TableLookupLanes(values, hn::IndicesFromVec(FloatTag{}, at));
}

#if HWY_ARCH_X86

/// Touches nothing but the lanes of the mask.
HITWEAVE_FN void store_if(float* to, FloatBools mask, FloatBatch values) {
  hn::BlendedStore(values, mask, FloatTag{}, to);
}

// Highway 1.0 spends more on the following than kernels can afford: it guards a conversion against overflow, and under
// GCC it copies a table for every compression.
#if defined(HITWEAVE_TARGET_AVX512)
HITWEAVE_FN IntBatch truncate(FloatBatch values) { return {_mm512_cvttps_epi32(values.raw)}; }
HITWEAVE_FN FloatBatch pack(FloatBatch values, FloatBools keep) {
  return {_mm512_mask_compress_ps(values.raw, keep.raw, values.raw)};
}
#else
HITWEAVE_FN IntBatch truncate(FloatBatch values) { return {_mm256_cvttps_epi32(values.raw)}; }
HITWEAVE_FN FloatBatch pack(FloatBatch values, FloatBools keep) {
  // The numbers of the kept lanes, a hex digit each.
  const unsigned digits = _pext_u32(0x76543210, _pdep_u32(bits(keep), 0x11111111) * 15);
  return permute(values, {_mm256_srlv_epi32(_mm256_set1_epi32(static_cast<int>(digits)),
                                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28))});
}
#endif

#else

/// Highway would read and write the whole register here.
HITWEAVE_FN void store_if(float* to, FloatBools mask, FloatBatch values) {
  float lanes[kLanes];
  hn::StoreU(values, FloatTag{}, lanes);
  for (unsigned left = bits(mask); left != 0; left &= left - 1)
    __builtin_memcpy(to + __builtin_ctz(left), lanes + __builtin_ctz(left), sizeof(float));
}

HITWEAVE_FN IntBatch truncate(FloatBatch values) { return hn::ConvertTo(IntTag{}, values); }
HITWEAVE_FN FloatBatch pack(FloatBatch values, FloatBools keep) { return hn::Compress(values, keep); }

#endif

/// For values that fit the narrow type.
template <class Narrow>
HITWEAVE_FN void store_narrow(Narrow* to, IntBatch values) {
#if defined(HITWEAVE_TARGET_AVX512)
  if constexpr (sizeof(Narrow) == 1) {
    hn::StoreU(hn::Vec<Tag<Narrow>>{_mm512_cvtepi32_epi8(values.raw)}, Tag<Narrow>{}, to);
  } else {
    hn::StoreU(hn::Vec<Tag<Narrow>>{_mm512_cvtepi32_epi16(values.raw)}, Tag<Narrow>{}, to);
  }
#else
  hn::StoreU(hn::DemoteTo(Tag<Narrow>{}, values), Tag<Narrow>{}, to);
#endif
}

}  // namespace registers
}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
