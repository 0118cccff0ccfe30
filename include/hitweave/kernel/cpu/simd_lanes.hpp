#pragma once

// Lanes as AVX2 or AVX-512 registers. xsimd does the arithmetic. The wrappers add one mask type for
// floats and integers alike, conversion from plain numbers, and the lane moves that xsimd 8 lacks.

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <xsimd/xsimd.hpp>

#include "hitweave/kernel/qualifier.hpp"
#include "hitweave/kernel/scalar_math.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

#if defined(HITWEAVE_TARGET_AVX512)
using Architecture = xsimd::avx512dq;
#else
using Architecture = xsimd::avx2;
#endif

using FloatBatch = xsimd::batch<float, Architecture>;
using IntBatch = xsimd::batch<std::int32_t, Architecture>;
using FloatBools = xsimd::batch_bool<float, Architecture>;
using IntBools = xsimd::batch_bool<std::int32_t, Architecture>;
inline constexpr int kLanes = FloatBatch::size;

namespace registers {
#if defined(HITWEAVE_TARGET_AVX512)
HITWEAVE_FN FloatBools retype(IntBools mask) { return static_cast<__mmask16>(mask.data); }
HITWEAVE_FN IntBools retype(FloatBools mask) { return static_cast<__mmask16>(mask.data); }
HITWEAVE_FN unsigned bits(FloatBools mask) { return mask.data; }
HITWEAVE_FN FloatBatch gather(const float* base, IntBatch at) { return _mm512_i32gather_ps(at, base, 4); }
HITWEAVE_FN IntBatch gather(const int* base, IntBatch at) { return _mm512_i32gather_epi32(at, base, 4); }
HITWEAVE_FN int first(IntBatch values) { return _mm_cvtsi128_si32(_mm512_castsi512_si128(values)); }
HITWEAVE_FN float largest(FloatBatch values) { return _mm512_reduce_max_ps(values); }
HITWEAVE_FN float first(FloatBatch values) { return _mm512_cvtss_f32(values); }
HITWEAVE_FN FloatBatch permute(FloatBatch values, IntBatch at) { return _mm512_permutexvar_ps(at, values); }
HITWEAVE_FN FloatBatch pack(FloatBatch values, FloatBools keep) {
  return _mm512_mask_compress_ps(values, keep.data, values);
}
HITWEAVE_FN IntBatch load_bytes(const std::uint8_t* from) {
  return _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
HITWEAVE_FN void store_bytes(std::uint8_t* to, IntBatch values) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(values));
}
HITWEAVE_FN void store_if(float* to, FloatBools mask, FloatBatch values) {
  _mm512_mask_storeu_ps(to, mask.data, values);
}
HITWEAVE_FN void store_shorts(std::uint16_t* to, IntBatch values) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm512_cvtepi32_epi16(values));
}
HITWEAVE_FN FloatBatch fused(FloatBatch a, FloatBatch b, FloatBatch c) { return _mm512_fmadd_ps(a, b, c); }
HITWEAVE_FN FloatBatch less_product(FloatBatch c, FloatBatch a, FloatBatch b) { return _mm512_fnmadd_ps(a, b, c); }
HITWEAVE_FN FloatBatch as_floats(IntBatch values) { return _mm512_castsi512_ps(values); }
HITWEAVE_FN IntBatch as_ints(FloatBatch values) { return _mm512_castps_si512(values); }
template <class Record>
HITWEAVE_FN FloatBatch every_fourth(Record record, int first) {
  const __m512 low = _mm512_insertf32x4(_mm512_castps128_ps512(record(first)), record(first + 4), 1);
  return _mm512_insertf32x4(_mm512_insertf32x4(low, record(first + 8), 2), record(first + 12), 3);
}
HITWEAVE_FN FloatBatch zip_low(FloatBatch a, FloatBatch b) { return _mm512_unpacklo_ps(a, b); }
HITWEAVE_FN FloatBatch zip_high(FloatBatch a, FloatBatch b) { return _mm512_unpackhi_ps(a, b); }
#else
HITWEAVE_FN FloatBools retype(IntBools mask) { return _mm256_castsi256_ps(mask); }
HITWEAVE_FN IntBools retype(FloatBools mask) { return _mm256_castps_si256(mask); }
HITWEAVE_FN unsigned bits(FloatBools mask) { return static_cast<unsigned>(_mm256_movemask_ps(mask)); }
HITWEAVE_FN FloatBatch gather(const float* base, IntBatch at) { return _mm256_i32gather_ps(base, at, 4); }
HITWEAVE_FN IntBatch gather(const int* base, IntBatch at) { return _mm256_i32gather_epi32(base, at, 4); }
HITWEAVE_FN int first(IntBatch values) { return _mm_cvtsi128_si32(_mm256_castsi256_si128(values)); }
HITWEAVE_FN float largest(FloatBatch values) {
  __m128 half = _mm_max_ps(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1));
  half = _mm_max_ps(half, _mm_movehl_ps(half, half));
  return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}
HITWEAVE_FN float first(FloatBatch values) { return _mm256_cvtss_f32(values); }
HITWEAVE_FN FloatBatch permute(FloatBatch values, IntBatch at) { return _mm256_permutevar8x32_ps(values, at); }
HITWEAVE_FN FloatBatch pack(FloatBatch values, FloatBools keep) {
  // The numbers of the kept lanes, a hex digit each.
  const unsigned digits = _pext_u32(0x76543210, _pdep_u32(bits(keep), 0x11111111) * 15);
  return permute(values, _mm256_srlv_epi32(_mm256_set1_epi32(static_cast<int>(digits)),
                                           _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28)));
}
HITWEAVE_FN IntBatch load_bytes(const std::uint8_t* from) {
  return _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)));
}
HITWEAVE_FN void store_bytes(std::uint8_t* to, IntBatch values) {
  const __m128i shorts = _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packus_epi16(shorts, shorts));
}
HITWEAVE_FN void store_if(float* to, FloatBools mask, FloatBatch values) {
  _mm256_maskstore_ps(to, _mm256_castps_si256(mask), values);
}
HITWEAVE_FN void store_shorts(std::uint16_t* to, IntBatch values) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                   _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1)));
}
HITWEAVE_FN FloatBatch fused(FloatBatch a, FloatBatch b, FloatBatch c) { return _mm256_fmadd_ps(a, b, c); }
HITWEAVE_FN FloatBatch less_product(FloatBatch c, FloatBatch a, FloatBatch b) { return _mm256_fnmadd_ps(a, b, c); }
HITWEAVE_FN FloatBatch as_floats(IntBatch values) { return _mm256_castsi256_ps(values); }
HITWEAVE_FN IntBatch as_ints(FloatBatch values) { return _mm256_castps_si256(values); }
template <class Record>
HITWEAVE_FN FloatBatch every_fourth(Record record, int first) {
  return _mm256_set_m128(record(first + 4), record(first));
}
HITWEAVE_FN FloatBatch zip_low(FloatBatch a, FloatBatch b) { return _mm256_unpacklo_ps(a, b); }
HITWEAVE_FN FloatBatch zip_high(FloatBatch a, FloatBatch b) { return _mm256_unpackhi_ps(a, b); }
#endif
HITWEAVE_FN float add_by_halves(FloatBatch values) {
#if defined(HITWEAVE_TARGET_AVX512)
  const __m256 eight = _mm256_add_ps(_mm512_castps512_ps256(values), _mm512_extractf32x8_ps(values, 1));
#else
  const __m256 eight = values;
#endif
  __m128 rest = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
  rest = _mm_add_ps(rest, _mm_movehl_ps(rest, rest));
  return _mm_cvtss_f32(_mm_add_ss(rest, _mm_movehdup_ps(rest)));
}
}  // namespace registers

// The constructors are implicit so that one text serves plain numbers and lanes.
struct Mask {
  FloatBools batch;
  Mask() = default;
  HITWEAVE_FN Mask(bool all) : batch(FloatBatch(all ? 1.0F : 0.0F) > FloatBatch(0.0F)) {}
  HITWEAVE_FN Mask(FloatBools mask) : batch(mask) {}
  HITWEAVE_FN Mask(IntBools mask) : batch(registers::retype(mask)) {}
};

struct Floats {
  FloatBatch batch;
  Floats() = default;
  HITWEAVE_FN Floats(float all) : batch(all) {}
  HITWEAVE_FN Floats(FloatBatch values) : batch(values) {}
  Floats(int) = delete;
};

struct Ints {
  IntBatch batch;
  Ints() = default;
  HITWEAVE_FN Ints(int all) : batch(all) {}
  HITWEAVE_FN Ints(IntBatch values) : batch(values) {}
  Ints(float) = delete;
};

HITWEAVE_FN Mask operator&&(Mask a, Mask b) { return a.batch & b.batch; }
HITWEAVE_FN Mask operator||(Mask a, Mask b) { return a.batch | b.batch; }
HITWEAVE_FN Mask operator!(Mask a) { return ~a.batch; }
HITWEAVE_FN bool any(Mask mask) { return registers::bits(mask.batch) != 0; }
HITWEAVE_FN int first_true(Mask mask) { return __builtin_ctz(registers::bits(mask.batch)); }

HITWEAVE_FN Floats operator+(Floats a, Floats b) { return a.batch + b.batch; }
HITWEAVE_FN Floats operator-(Floats a, Floats b) { return a.batch - b.batch; }
HITWEAVE_FN Floats operator*(Floats a, Floats b) { return a.batch * b.batch; }
HITWEAVE_FN Floats operator/(Floats a, Floats b) { return a.batch / b.batch; }
HITWEAVE_FN Floats operator-(Floats a) { return a.batch ^ FloatBatch(-0.0F); }
HITWEAVE_FN void operator+=(Floats& a, Floats b) { a = a + b; }
HITWEAVE_FN void operator-=(Floats& a, Floats b) { a = a - b; }
HITWEAVE_FN Mask operator<(Floats a, Floats b) { return a.batch < b.batch; }
HITWEAVE_FN Mask operator>(Floats a, Floats b) { return b.batch < a.batch; }
HITWEAVE_FN Mask operator>=(Floats a, Floats b) { return b.batch <= a.batch; }
HITWEAVE_FN Mask operator==(Floats a, Floats b) { return a.batch == b.batch; }
HITWEAVE_FN Floats min(Floats a, Floats b) { return xsimd::min(a.batch, b.batch); }
HITWEAVE_FN Floats max(Floats a, Floats b) { return xsimd::max(a.batch, b.batch); }
HITWEAVE_FN Floats abs(Floats a) { return xsimd::abs(a.batch); }
HITWEAVE_FN Floats fused(Floats a, Floats b, Floats c) { return registers::fused(a.batch, b.batch, c.batch); }
HITWEAVE_FN Floats less_product(Floats c, Floats a, Floats b) {
  return registers::less_product(c.batch, a.batch, b.batch);
}
HITWEAVE_FN Floats sqrt(Floats a) { return xsimd::sqrt(a.batch); }
HITWEAVE_FN Floats copy_sign(Floats size, Floats sign) {
  return xsimd::abs(size.batch) | (sign.batch & FloatBatch(-0.0F));
}
HITWEAVE_FN Floats select(Mask mask, Floats yes, Floats no) { return xsimd::select(mask.batch, yes.batch, no.batch); }

HITWEAVE_FN Ints operator+(Ints a, Ints b) { return a.batch + b.batch; }
HITWEAVE_FN Ints operator-(Ints a, Ints b) { return a.batch - b.batch; }
HITWEAVE_FN Ints wrapping_difference(Ints a, Ints b) { return a - b; }
HITWEAVE_FN Ints operator*(Ints a, Ints b) { return a.batch * b.batch; }
HITWEAVE_FN Ints operator&(Ints a, Ints b) { return a.batch & b.batch; }
HITWEAVE_FN Ints operator|(Ints a, Ints b) { return a.batch | b.batch; }
HITWEAVE_FN Ints operator>>(Ints a, int bits) { return a.batch >> bits; }
HITWEAVE_FN Ints operator<<(Ints a, int bits) { return a.batch << bits; }
HITWEAVE_FN void operator+=(Ints& a, Ints b) { a = a + b; }
HITWEAVE_FN Mask operator<(Ints a, Ints b) { return a.batch < b.batch; }
HITWEAVE_FN Mask operator>(Ints a, Ints b) { return b.batch < a.batch; }
HITWEAVE_FN Mask operator>=(Ints a, Ints b) { return !(a < b); }
HITWEAVE_FN Mask operator==(Ints a, Ints b) { return a.batch == b.batch; }
HITWEAVE_FN Ints min(Ints a, Ints b) { return xsimd::min(a.batch, b.batch); }
HITWEAVE_FN Ints max(Ints a, Ints b) { return xsimd::max(a.batch, b.batch); }
HITWEAVE_FN Ints select(Mask mask, Ints yes, Ints no) {
  return xsimd::select(registers::retype(mask.batch), yes.batch, no.batch);
}

HITWEAVE_FN Floats to_float(Ints values) { return xsimd::to_float(values.batch); }
HITWEAVE_FN Ints truncate(Floats values) { return xsimd::to_int(values.batch); }
HITWEAVE_FN Floats as_floats(Ints bits) { return registers::as_floats(bits.batch); }
HITWEAVE_FN Ints as_ints(Floats values) { return registers::as_ints(values.batch); }
HITWEAVE_FN Floats gather(const float* base, Ints index) { return registers::gather(base, index.batch); }
HITWEAVE_FN Ints gather(const int* base, Ints index) { return registers::gather(base, index.batch); }
HITWEAVE_FN Floats load(const float* from) { return FloatBatch::load_unaligned(from); }
HITWEAVE_FN Ints load(const int* from) { return IntBatch::load_unaligned(from); }
HITWEAVE_FN Ints load(const std::uint8_t* from) { return registers::load_bytes(from); }
HITWEAVE_FN void store(float* to, Floats values) { values.batch.store_unaligned(to); }
HITWEAVE_FN void store(int* to, Ints values) { values.batch.store_unaligned(to); }
HITWEAVE_FN void store(std::uint8_t* to, Ints values) { registers::store_bytes(to, values.batch); }
HITWEAVE_FN void store(std::uint16_t* to, Ints values) { registers::store_shorts(to, values.batch); }
HITWEAVE_FN void store_if(float* to, Mask mask, Floats values) { registers::store_if(to, mask.batch, values.batch); }
HITWEAVE_FN void store_if(int* to, Mask mask, Ints values) {
  store_if(reinterpret_cast<float*>(to), mask, as_floats(values));
}
HITWEAVE_FN float add_by_halves(Floats values) { return registers::add_by_halves(values.batch); }
HITWEAVE_FN int first_lane(Ints values) { return registers::first(values.batch); }
HITWEAVE_FN float largest(Floats values) { return registers::largest(values.batch); }
HITWEAVE_FN float lane_of(Floats values, int lane) {
  return registers::first(registers::permute(values.batch, IntBatch(lane)));
}
HITWEAVE_FN int lane_of(Ints values, int lane) {
  return registers::first(registers::as_ints(registers::permute(registers::as_floats(values.batch), IntBatch(lane))));
}
HITWEAVE_FN unsigned lane_bits(Mask mask) { return registers::bits(mask.batch); }
HITWEAVE_FN int count_true(Mask mask) { return __builtin_popcount(registers::bits(mask.batch)); }

/// One for each lane. Plain loads and a transposition beat four gathers.
template <>
class RecordPlaces<Ints> {
 public:
  // An address can scale an index by 8 but not by 16. The indices go through memory, which costs less than taking each
  // out of its register, as the compiler otherwise would.
  HITWEAVE_FN explicit RecordPlaces(Ints index) {
    store(halves_, index + index);
    asm("" : "+m"(halves_));
  }

  HITWEAVE_FN void read(const void* records, Floats& a, Floats& b, Floats& c, Floats& d) const {
    using registers::zip_high;
    using registers::zip_low;
    const auto record = [&](int lane) {
      return _mm_load_ps(static_cast<const float*>(records) + 2 * std::ptrdiff_t{halves_[lane]});
    };
    const auto row = [&](int first) { return registers::every_fourth(record, first); };
    const FloatBatch rows[4]{row(0), row(1), row(2), row(3)};
    a = zip_low(zip_low(rows[0], rows[2]), zip_low(rows[1], rows[3]));
    b = zip_high(zip_low(rows[0], rows[2]), zip_low(rows[1], rows[3]));
    c = zip_low(zip_high(rows[0], rows[2]), zip_high(rows[1], rows[3]));
    d = zip_high(zip_high(rows[0], rows[2]), zip_high(rows[1], rows[3]));
  }

 private:
  alignas(sizeof(Ints)) int halves_[kLanes];
};

/// The kept lanes side by side, and anything after them.
HITWEAVE_FN Floats packed(Mask keep, Floats values) { return registers::pack(values.batch, keep.batch); }
HITWEAVE_FN Ints packed(Mask keep, Ints values) { return as_ints(packed(keep, as_floats(values))); }

/// It overwrites a whole register's worth.
template <class Number, class Values>
HITWEAVE_FN void store_packed(Number* to, Mask keep, Values values) {
  store(to, packed(keep, values));
}

/// A gather from a short table, which costs a tenth when the table fits in registers.
/// It may read up to 15 entries past the size.
HITWEAVE_FN Floats look_up(const float* table, int size, Ints index) {
  const auto permuted = [&](int first) { return Floats(registers::permute(load(table + first).batch, index.batch)); };
  if (size <= kLanes) return permuted(0);
  if (size <= 2 * kLanes) return select(index < kLanes, permuted(0), permuted(kLanes));
  return gather(table, index);
}

HITWEAVE_FN Ints count_from(int first) {
  static constexpr int kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kLaneNumbers) + first;
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
