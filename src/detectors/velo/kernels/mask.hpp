#pragma once

// The paper's mask clustering. A cluster grows from a candidate pixel within a window of 4 by 16 pixels in one word.

#include <cstdint>

#include "detectors/velo/kernels/sums.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// The candidate's super-pixel column and the one to its west, from two super-pixel rows below to one above.
struct Window {
  std::uint64_t pixels = 0;  // 16 bits a column
  std::uint32_t east = 0;    // the next column, which only vetoes

  HITWEAVE_FN void add(int centre, int word) {
    const auto column_of = [](int own) { return own >> kColumnShift; };
    const auto row_of = [](int own) { return own >> kRowShift & (lhcb::kSuperRows - 1); };
    const int column = column_of(word) - column_of(centre) + 1;
    const int row = row_of(word) - row_of(centre) + 2;
    if (row < 0 || row > 3 || column < 0 || column > 2) return;
    if (column == 2) {
      east |= static_cast<std::uint32_t>(word & 15) << (4 * row);
    } else {
      pixels |= static_cast<std::uint64_t>((word & 15) | (word & 0xF0) << 12) << (32 * column + 4 * row);
    }
  }

  HITWEAVE_FN static std::uint64_t with_rows_beside(std::uint64_t bits) {
    constexpr std::uint64_t kBottomRow = 0x0001000100010001;
    return bits | (bits << 1 & ~kBottomRow) | (bits & ~kBottomRow) >> 1;
  }

  [[nodiscard]] HITWEAVE_FN std::uint64_t grown_from(std::uint64_t cluster) const {
    for (std::uint64_t before = 0; cluster != before;) {
      before = cluster;
      const std::uint64_t tall = with_rows_beside(cluster);
      cluster = (tall | tall << 16 | tall >> 16) & pixels;
    }
    return cluster;
  }
};

/// The cluster that a piece stands for; of size 0 if none. Only a piece's last pixel can be a candidate that survives.
HITWEAVE_FN SumOf<int> mask_cluster(const int* pieces, int count, int piece) {
  constexpr int kFarthest = kToNextColumn + 2;
  const int word = pieces[piece];
  const auto is_near = [&](int other) {
    const int apart = (pieces[other] >> kRowShift) - (word >> kRowShift);
    return apart >= -kFarthest && apart <= kFarthest;
  };
  Window window;
  for (int other = piece - 1; other >= 0 && is_near(other); --other) window.add(word, pieces[other]);
  for (int other = piece + 1; other < count && is_near(other); ++other) window.add(word, pieces[other]);
  if (window.pixels == 0 && window.east == 0) return sum_of_piece(word);
  window.add(word, word);

  int last = 7;
  while ((word >> last & 1) == 0) --last;
  const std::uint64_t candidate = std::uint64_t{1} << (40 + last / 4 * 16 + last % 4);
  // A candidate has no pixel to its north, north-east, east or south-east.
  const std::uint64_t beside = candidate << 1 | Window::with_rows_beside(candidate) << 16;
  if ((window.pixels & beside) != 0) return {};
  const std::uint64_t cluster = window.grown_from(candidate);
  const bool has_later = cluster / 2 >= candidate;
  if (has_later || (Window::with_rows_beside(cluster >> 48) & window.east) != 0) return {};

  SumOf<int> sum{0, 0, 0};
  for (int half = 0; half < 2; ++half) {
    for (auto bits = static_cast<std::uint32_t>(cluster >> (32 * half)); bits != 0; bits &= bits - 1) {
      sum = {sum.size + 1, sum.column + 2 * half + lowest_bit(bits) / 16, sum.row + lowest_bit(bits) % 16};
    }
  }
  const int first_column = 2 * (word >> kColumnShift & 0x1FF) - 2;
  const int first_row = 4 * (word >> kRowShift & (lhcb::kSuperRows - 1)) - 8;
  return {(word >> kSensorShift) << kSizeBits | sum.size, sum.column + sum.size * first_column,
          sum.row + sum.size * first_row};
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
