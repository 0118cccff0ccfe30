#pragma once

#include "detectors/velo/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// A cluster, or a piece of one: its number of pixels with the sensor above, and the sums of their columns and rows.
template <class Number>
struct SumOf {
  Number size, column, row;
};

template <class Number>
HITWEAVE_FN SumOf<Number> sum_of_piece(Number word) {
  const auto pairs = [](Number bits) { return (bits & 0x55) + (bits >> 1 & 0x55); };
  const Number by_pair = pairs(word);
  const Number upper = by_pair >> 2 & 0x33;
  const Number by_column = (by_pair & 0x33) + upper;
  const Number odd_rows = (word >> 1 & 0x11) + (word >> 3 & 0x11);
  const Number row_sums = odd_rows + upper + upper;
  const Number east = by_column >> 4;
  const Number pixels = (by_column & 15) + east;
  return {(word >> kSensorShift) * (1 << kSizeBits) + pixels, (word >> (kColumnShift - 1) & 0x3FE) * pixels + east,
          (word >> (kRowShift - 2) & 0xFC) * pixels + (row_sums & 15) + (row_sums >> 4)};
}

/// How far back in the order of words a neighbouring super-pixel can be.
inline constexpr int kToNextColumn = lhcb::kSuperRows;

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
