#pragma once

// All that a kernel header needs: the qualifier, the lane types and their operations.
// docs/kernels.md describes the model.

#include "hitweave/kernel/atomics.hpp"
#include "hitweave/kernel/lane_limit.hpp"
#include "hitweave/kernel/qualifier.hpp"
#include "hitweave/kernel/scalar_math.hpp"

#if defined(HITWEAVE_TARGET_AVX2) || defined(HITWEAVE_TARGET_AVX512) || defined(HITWEAVE_TARGET_NEON)
#include "hitweave/kernel/cpu/simd_lanes.hpp"
#else
#include "hitweave/kernel/single_lane.hpp"
#endif

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// A kernel may name the number of threads that suits its teams on an NVIDIA GPU: `kThreads`, a power of two up to
/// 1,024. That changes only the speed.
template <class Kernel>
constexpr int threads_of() {
  if constexpr (requires { Kernel::kThreads; }) {
    return Kernel::kThreads;
  } else {
    return 32;
  }
}

#if defined(HITWEAVE_TARGET_CUDA)
inline constexpr bool kTeamsMayBeWide = true;
#else
inline constexpr bool kTeamsMayBeWide = false;
#endif

/// Likewise `kRegisters`, for each thread. Teams wait on short chains of dependent steps, so many resident warps mostly
/// beat many registers.
template <class Kernel>
constexpr int registers_of() {
  if constexpr (requires { Kernel::kRegisters; }) {
    return Kernel::kRegisters;
  } else {
    return 64;
  }
}

template <class Number>
HITWEAVE_FN Number square(Number value) {
  return value * value;
}

template <class Number>
HITWEAVE_FN Number sum_of_squares(Number a, Number b) {
  return fused(a, a, b * b);
}

/// `total += a * b` and `total -= a * b`, with one rounding.
template <class Number, class A, class B>
HITWEAVE_FN void add_product(Number& total, A a, B b) {
  total = fused(a, b, total);
}
template <class Number, class A, class B>
HITWEAVE_FN void subtract_product(Number& total, A a, B b) {
  total = less_product(total, a, b);
}

template <class Number, class Bound>
HITWEAVE_FN Number clamp(Number value, Bound low, Bound high) {
  return min(max(value, Number(low)), Number(high));
}

HITWEAVE_FN float smallest(Floats values) { return -largest(-values); }

/// The place of each lane's lowest bit, which must not be the sign; 0 if it has none.
HITWEAVE_FN Ints lowest_bits(Ints bits) { return (as_ints(to_float(max(bits & (0 - bits), Ints(1)))) >> 23) - 127; }

/// A value for each lane, which scalar code can fill or read one lane at a time.
template <class Number>
struct alignas(sizeof(Number) * kLanes) PerLane {
  Number lane[kLanes];

  HITWEAVE_FN Number& operator[](int which) { return lane[which]; }
  HITWEAVE_FN Number operator[](int which) const { return lane[which]; }
  [[nodiscard]] HITWEAVE_FN auto get() const { return load(lane); }
  template <class Values>
  HITWEAVE_FN void set(Values values) {
    store(lane, values);
  }
};

/// Runs `body(lane)` for the lanes of a mask in turn: for work that branches too much to share lanes.
template <class Body>
HITWEAVE_FN void for_each_lane(Mask mask, Body body) {
  if constexpr (kLanes == 1) {
    if (any(mask)) body(0);
  } else {
    for (unsigned left = lane_bits(mask); left != 0; left &= left - 1) body(lowest_bit(left));
  }
}

/// Adds each lane's term to its own total of consecutive ones. Other items of the operation may do so too.
HITWEAVE_FN void add_to_each(int* totals, Ints terms) {
  if constexpr (kLanes == 1) {
    atomic_add(*totals, first_lane(terms));
  } else {
    store(totals, load(totals) + terms);
  }
}

/// An item's place in a short list: the number of others that `goes_before(other)`. Items find theirs side by side.
template <class GoesBefore>
HITWEAVE_FN int rank_among(int count, GoesBefore goes_before) {
  int rank = 0;
  for (int other = 0; other < count; ++other) rank += goes_before(other) ? 1 : 0;
  return rank;
}

/// The values of consecutive `items`, which are cut off at the last one, from an array that ends there.
template <class Number>
HITWEAVE_FN auto load_within(const Number* values, int count, Ints items) {
  return first_lane(items) + kLanes <= count ? load(values + first_lane(items)) : gather(values, items);
}

/// `records[index].member` for each lane, where `member` refers to the first record's.
template <class Record, class Value>
HITWEAVE_FN auto gather_member(const Record* /*records*/, const Value& member, Ints index) {
  static_assert(sizeof(Record) % sizeof(Value) == 0);
  return gather(&member, index * static_cast<int>(sizeof(Record) / sizeof(Value)));
}

struct Quartet {
  Floats a, b, c, d;
};

/// Each lane's record of four floats, which is read in one piece. The same `places` may serve several arrays.
template <class Record>
HITWEAVE_FN Quartet gather_quartets(const Record* records, const RecordPlaces<Ints>& places) {
  static_assert(sizeof(Record) == 4 * sizeof(float));
  static_assert(alignof(Record) == 4 * sizeof(float));
  Quartet quartet;
  places.read(records, quartet.a, quartet.b, quartet.c, quartet.d);
  return quartet;
}

template <class Record>
HITWEAVE_FN Quartet gather_quartets(const Record* records, Ints index) {
  return gather_quartets(records, RecordPlaces<Ints>(index));
}

/// Splits `index` into `index / width` and the rest, without a division per lane. Exact below 2^22.
struct GridIndex {
  Ints row, column;
  HITWEAVE_FN GridIndex(Ints index, int width)
      : row(truncate((to_float(index) + 0.5F) * (1.0F / to_float(width)))), column(index - row * width) {}
};

/// Where an event begins among the rows of a slice.
template <class Input>
HITWEAVE_FN int first_row(const Input& input, int event) {
  return static_cast<int>(input.event_offsets[event] - input.event_offsets[0]);
}

/// A long sum of floats is kept in this many stripes, item i in stripe i % kStripes, which lanes of any width can fill.
inline constexpr int kStripes = 32;

/// Adds the stripes in the same order on every target: the upper half to the lower, again and again.
template <int kCount = kStripes>
HITWEAVE_FN float sum_of_stripes(const float* stripes) {
  constexpr int kParts = kCount / kLanes;
  Floats parts[kParts];
  for (int i = 0; i < kParts; ++i) parts[i] = load(stripes + i * kLanes);
  for (int half = kParts / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) parts[i] += parts[i + half];
  }
  return add_by_halves(parts[0]);
}

/// Room for some values: in a GPU team's shared memory if they fit there, and else in `far`.
/// A CPU has its cache for that, so `near` takes no room on it.
template <class Value, int kRoom>
struct NearOrFar {
  Value near[kOnGpu ? kRoom : 1];

  HITWEAVE_FN Value* place_for(int count, Value* far) { return kOnGpu && count <= kRoom ? near : far; }

  /// Runs `body(place)`, which is compiled for each of the two, and so reaches shared memory faster.
  template <class Body>
  HITWEAVE_FN void with(int count, Value* far, Body body) {
    if (kOnGpu && count <= kRoom) return body(static_cast<Value*>(near));
    body(far);
  }
};

/// Tells a CPU that these values will soon be read in no particular order. Other devices hide that wait by themselves.
template <class Value>
HITWEAVE_FN void prefetch([[maybe_unused]] const Value* values, [[maybe_unused]] int count) {
#if !HITWEAVE_ON_GPU
  constexpr int kCacheLine = 64;
  const char* bytes = reinterpret_cast<const char*>(values);
  for (int i = 0; i < count * static_cast<int>(sizeof(Value)); i += kCacheLine) __builtin_prefetch(bytes + i, 0, 2);
#endif
}

template <class... Values>
HITWEAVE_FN void prefetch_row(int row, const Values*... columns) {
  (prefetch(columns + row, 1), ...);
}

/// The outcome of a team's `best_of`: the highest score, the lowest item that has it, and the
/// values that this item carried along. `item` is -1 if no score was positive.
template <int kValues>
struct Best {
  float score;
  int item;
  float value[kValues];
};

/// Appends the kept lanes' values to arrays, in a team's `pack`.
struct Packer {
  Mask keep;
  int place;
  Mask live;  ///< the lanes that have an item, kept or not

  template <class Number, class Values>
  HITWEAVE_FN void operator()(Number* array, Values values) const {
    store_packed(array + place, keep, values);
  }

  /// A little slower, for an array that has no room to spare after its end.
  template <class Number, class Values>
  HITWEAVE_FN void exactly(Number* array, Values values) const {
    store_if(array + place, count_from(0) < count_true(keep), packed(keep, values));
  }
};

/// For a list whose order does not matter. Unlike in a team's `pack`, its members need not wait for each other.
HITWEAVE_FN Packer append_unordered(int& count, Mask keep) {
  return {keep, kLanes > 1 || any(keep) ? atomic_add(count, count_true(keep)) : 0, true};
}

/// What each lane offers to `best_of`.
template <int kValues>
struct Bid {
  Floats score;
  Floats value[kValues];
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
