#pragma once

// Lanes as AVX2, AVX-512 or NEON registers. The wrappers add one mask type for floats and integers alike, and
// conversion from plain numbers.

#include <cstddef>
#include <cstdint>

#include "hitweave/kernel/cpu/registers.hpp"
#include "hitweave/kernel/scalar_math.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

// The constructors are implicit so that one text serves plain numbers and lanes. The members are the bare registers,
// because Highway's types for NEON have a constructor, after which `Floats{}` would no longer be zeros.
struct Mask {
  decltype(FloatBools::raw) raw;
  Mask() = default;
  HITWEAVE_FN Mask(bool all) : Mask(hn::Set(FloatTag{}, all ? 1.0F : 0.0F) > hn::Zero(FloatTag{})) {}
  HITWEAVE_FN Mask(FloatBools mask) : raw(mask.raw) {}
  HITWEAVE_FN Mask(IntBools mask) : Mask(hn::RebindMask(FloatTag{}, mask)) {}
  [[nodiscard]] HITWEAVE_FN FloatBools batch() const { return FloatBools{raw}; }
};

struct Floats {
  decltype(FloatBatch::raw) raw;
  Floats() = default;
  HITWEAVE_FN Floats(float all) : Floats(hn::Set(FloatTag{}, all)) {}
  HITWEAVE_FN Floats(FloatBatch values) : raw(values.raw) {}
  Floats(int) = delete;
  [[nodiscard]] HITWEAVE_FN FloatBatch batch() const { return FloatBatch{raw}; }
};

struct Ints {
  decltype(IntBatch::raw) raw;
  Ints() = default;
  HITWEAVE_FN Ints(int all) : Ints(hn::Set(IntTag{}, all)) {}
  HITWEAVE_FN Ints(IntBatch values) : raw(values.raw) {}
  Ints(float) = delete;
  [[nodiscard]] HITWEAVE_FN IntBatch batch() const { return IntBatch{raw}; }
};

HITWEAVE_FN Mask operator&&(Mask a, Mask b) { return registers::both(a.batch(), b.batch()); }
HITWEAVE_FN Mask operator||(Mask a, Mask b) { return registers::either(a.batch(), b.batch()); }
HITWEAVE_FN Mask operator!(Mask a) { return registers::others(a.batch()); }
HITWEAVE_FN bool any(Mask mask) { return !hn::AllFalse(FloatTag{}, mask.batch()); }
HITWEAVE_FN int first_true(Mask mask) { return __builtin_ctz(registers::bits(mask.batch())); }

HITWEAVE_FN Floats operator+(Floats a, Floats b) { return a.batch() + b.batch(); }
HITWEAVE_FN Floats operator-(Floats a, Floats b) { return a.batch() - b.batch(); }
HITWEAVE_FN Floats operator*(Floats a, Floats b) { return a.batch() * b.batch(); }
HITWEAVE_FN Floats operator/(Floats a, Floats b) { return a.batch() / b.batch(); }
HITWEAVE_FN Floats operator-(Floats a) { return hn::Neg(a.batch()); }
HITWEAVE_FN void operator+=(Floats& a, Floats b) { a = a + b; }
HITWEAVE_FN void operator-=(Floats& a, Floats b) { a = a - b; }
HITWEAVE_FN Mask operator<(Floats a, Floats b) { return a.batch() < b.batch(); }
HITWEAVE_FN Mask operator>(Floats a, Floats b) { return b.batch() < a.batch(); }
HITWEAVE_FN Mask operator>=(Floats a, Floats b) { return b.batch() <= a.batch(); }
HITWEAVE_FN Mask operator==(Floats a, Floats b) { return a.batch() == b.batch(); }
HITWEAVE_FN Floats min(Floats a, Floats b) { return hn::Min(a.batch(), b.batch()); }
HITWEAVE_FN Floats max(Floats a, Floats b) { return hn::Max(a.batch(), b.batch()); }
HITWEAVE_FN Floats abs(Floats a) { return hn::Abs(a.batch()); }
HITWEAVE_FN Floats fused(Floats a, Floats b, Floats c) { return hn::MulAdd(a.batch(), b.batch(), c.batch()); }
HITWEAVE_FN Floats less_product(Floats c, Floats a, Floats b) { return hn::NegMulAdd(a.batch(), b.batch(), c.batch()); }
HITWEAVE_FN Floats sqrt(Floats a) { return hn::Sqrt(a.batch()); }
HITWEAVE_FN Floats copy_sign(Floats size, Floats sign) { return hn::CopySign(size.batch(), sign.batch()); }
HITWEAVE_FN Floats select(Mask mask, Floats yes, Floats no) {
  return hn::IfThenElse(mask.batch(), yes.batch(), no.batch());
}

HITWEAVE_FN Ints operator+(Ints a, Ints b) { return a.batch() + b.batch(); }
HITWEAVE_FN Ints operator-(Ints a, Ints b) { return a.batch() - b.batch(); }
HITWEAVE_FN Ints wrapping_difference(Ints a, Ints b) { return a - b; }
HITWEAVE_FN Ints operator*(Ints a, Ints b) { return a.batch() * b.batch(); }
HITWEAVE_FN Ints operator&(Ints a, Ints b) { return hn::And(a.batch(), b.batch()); }
HITWEAVE_FN Ints operator|(Ints a, Ints b) { return hn::Or(a.batch(), b.batch()); }
HITWEAVE_FN Ints operator>>(Ints a, int bits) { return hn::ShiftRightSame(a.batch(), bits); }
HITWEAVE_FN Ints operator<<(Ints a, int bits) { return hn::ShiftLeftSame(a.batch(), bits); }
HITWEAVE_FN Ints operator>>(Ints a, Ints bits) { return a.batch() >> bits.batch(); }
HITWEAVE_FN Ints operator<<(Ints a, Ints bits) { return a.batch() << bits.batch(); }
HITWEAVE_FN void operator+=(Ints& a, Ints b) { a = a + b; }
HITWEAVE_FN Mask operator<(Ints a, Ints b) { return a.batch() < b.batch(); }
HITWEAVE_FN Mask operator>(Ints a, Ints b) { return b.batch() < a.batch(); }
HITWEAVE_FN Mask operator>=(Ints a, Ints b) { return !(a < b); }
HITWEAVE_FN Mask operator==(Ints a, Ints b) { return a.batch() == b.batch(); }
HITWEAVE_FN Ints min(Ints a, Ints b) { return hn::Min(a.batch(), b.batch()); }
HITWEAVE_FN Ints max(Ints a, Ints b) { return hn::Max(a.batch(), b.batch()); }
HITWEAVE_FN Ints select(Mask mask, Ints yes, Ints no) {
  return hn::IfThenElse(hn::RebindMask(IntTag{}, mask.batch()), yes.batch(), no.batch());
}

HITWEAVE_FN Floats to_float(Ints values) { return hn::ConvertTo(FloatTag{}, values.batch()); }
HITWEAVE_FN Ints truncate(Floats values) { return registers::truncate(values.batch()); }
HITWEAVE_FN Floats as_floats(Ints bits) { return hn::BitCast(FloatTag{}, bits.batch()); }
HITWEAVE_FN Ints as_ints(Floats values) { return hn::BitCast(IntTag{}, values.batch()); }
HITWEAVE_FN Floats gather(const float* base, Ints index) { return hn::GatherIndex(FloatTag{}, base, index.batch()); }
HITWEAVE_FN Ints gather(const int* base, Ints index) { return hn::GatherIndex(IntTag{}, base, index.batch()); }
HITWEAVE_FN Floats load(const float* from) { return hn::LoadU(FloatTag{}, from); }
HITWEAVE_FN Ints load(const int* from) { return hn::LoadU(IntTag{}, from); }
HITWEAVE_FN Ints load(const std::uint8_t* from) {
  return hn::PromoteTo(IntTag{}, hn::LoadU(Tag<std::uint8_t>{}, from));
}
HITWEAVE_FN void store(float* to, Floats values) { hn::StoreU(values.batch(), FloatTag{}, to); }
HITWEAVE_FN void store(int* to, Ints values) { hn::StoreU(values.batch(), IntTag{}, to); }
HITWEAVE_FN void store(std::uint8_t* to, Ints values) { registers::store_narrow(to, values.batch()); }
HITWEAVE_FN void store(std::uint16_t* to, Ints values) { registers::store_narrow(to, values.batch()); }
HITWEAVE_FN void store_if(float* to, Mask mask, Floats values) {
  registers::store_if(to, mask.batch(), values.batch());
}
HITWEAVE_FN void store_if(int* to, Mask mask, Ints values) {
  store_if(reinterpret_cast<float*>(to), mask, as_floats(values));
}
HITWEAVE_FN float add_by_halves(Floats values) {
  return registers::fold_by_halves(FloatTag{}, values.batch(), [](auto a, auto b) { return a + b; });
}
HITWEAVE_FN int first_lane(Ints values) { return hn::GetLane(values.batch()); }
HITWEAVE_FN float largest(Floats values) {
  return registers::fold_by_halves(FloatTag{}, values.batch(), [](auto a, auto b) { return hn::Max(a, b); });
}
HITWEAVE_FN float lane_of(Floats values, int lane) {
  return hn::GetLane(registers::permute(values.batch(), Ints(lane).batch()));
}
HITWEAVE_FN int lane_of(Ints values, int lane) {
  return first_lane(as_ints(registers::permute(as_floats(values).batch(), Ints(lane).batch())));
}
HITWEAVE_FN unsigned lane_bits(Mask mask) { return registers::bits(mask.batch()); }
HITWEAVE_FN int count_true(Mask mask) { return __builtin_popcount(registers::bits(mask.batch())); }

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
    const auto zip_low = [](FloatBatch x, FloatBatch y) { return hn::InterleaveLower(FloatTag{}, x, y); };
    const auto zip_high = [](FloatBatch x, FloatBatch y) { return hn::InterleaveUpper(FloatTag{}, x, y); };
    const auto record = [&](int lane) {
      return static_cast<const float*>(records) + 2 * std::ptrdiff_t{halves_[lane]};
    };
    const auto row = [&](int first) { return registers::every_fourth(FloatTag{}, record, first); };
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
HITWEAVE_FN Floats packed(Mask keep, Floats values) { return registers::pack(values.batch(), keep.batch()); }
HITWEAVE_FN Ints packed(Mask keep, Ints values) { return as_ints(packed(keep, as_floats(values))); }

/// It overwrites a whole register's worth.
template <class Number, class Values>
HITWEAVE_FN void store_packed(Number* to, Mask keep, Values values) {
  store(to, packed(keep, values));
}

/// A gather from a short table, which costs a tenth when the table fits in registers.
/// It may read up to 15 entries past the size.
HITWEAVE_FN Floats look_up(const float* table, int size, Ints index) {
  // x86 reads only the low bits of an index.
  const Ints within = HWY_ARCH_X86 ? index : index & (kLanes - 1);
  const auto permuted = [&](int first) {
    return Floats(registers::permute(load(table + first).batch(), within.batch()));
  };
  if (size <= kLanes) return permuted(0);
  if (size <= 2 * kLanes) return select(index < kLanes, permuted(0), permuted(kLanes));
  return gather(table, index);
}
HITWEAVE_FN Ints look_up(const int* table, int size, Ints index) {
  const Ints within = HWY_ARCH_X86 ? index : index & (kLanes - 1);
  if (size > kLanes) return gather(table, index);
  return hn::BitCast(IntTag{}, registers::permute(hn::BitCast(FloatTag{}, load(table).batch()), within.batch()));
}

HITWEAVE_FN Ints count_from(int first) {
  static constexpr int kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kLaneNumbers) + first;
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
