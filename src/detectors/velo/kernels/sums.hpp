#pragma once

#include "detectors/velo/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// A cluster, or a piece of one: its number of pixels with the sensor above, and the sums of their columns and rows.
template <class Number>
struct SumOf {
  Number size, column, row;
};

/// From the number of a piece's pixels, that of those in its eastern column, and the sum of their rows within it.
template <class Number>
HITWEAVE_FN SumOf<Number> sum_from(Number word, Number pixels, Number east, Number rows) {
  return {(word >> kSensorShift) * (1 << kSizeBits) + pixels, (word >> (kColumnShift - 1) & 0x3FE) * pixels + east,
          (word >> (kRowShift - 2) & 0xFC) * pixels + rows};
}

HITWEAVE_FN SumOf<int> sum_of_piece(int word) {
  const auto lit = [&](std::uint32_t pixels) { return count_bits(static_cast<std::uint32_t>(word) & pixels); };
  return sum_from(word, lit(0xFF), lit(0xF0), lit(0xAA) + 2 * lit(0xCC));
}

/// Lanes have no instruction that counts bits.
template <class Lanes>
HITWEAVE_FN SumOf<Lanes> sum_of_piece(Lanes word) {
  const Lanes by_pair = (word & 0x55) + (word >> 1 & 0x55);
  const Lanes upper = by_pair >> 2 & 0x33;
  const Lanes by_column = (by_pair & 0x33) + upper;
  const Lanes row_sums = (word >> 1 & 0x11) + (word >> 3 & 0x11) + upper + upper;
  return sum_from(word, (by_column & 15) + (by_column >> 4), by_column >> 4, (row_sums & 15) + (row_sums >> 4));
}

HITWEAVE_FN void append_sums(const Packer& packer, const SumOf<Ints>& sum, const Sums& out) {
  packer(out.size, sum.size);
  packer(out.column, sum.column);
  packer(out.row, sum.row);
}

/// How far back in the order of words a neighbouring super-pixel can be.
inline constexpr int kToNextColumn = lhcb::kSuperRows;

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
