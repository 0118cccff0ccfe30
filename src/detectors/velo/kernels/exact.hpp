#pragma once

// Exact 8-connected labelling: a union-find over pieces, in which each cluster's first piece is its root.

#include <cstdint>

#include "detectors/velo/kernels/sums.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/kernel/union_find.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// The pixels that would touch a piece, in each of the four earlier super-pixels around it.
template <class Number>
struct Fringe {
  Number south, south_west, beside, north_west;

  HITWEAVE_FN explicit Fringe(Number word) {
    const Number row = word >> kRowShift & (lhcb::kSuperRows - 1);
    const Number west = word & 15;
    const Number none = 0;
    south = select(row > 0 && (word & 0x11) > 0, Number(0x88), none);
    south_west = select(row > 0, (word & 1) << 7, none);
    north_west = select(row < lhcb::kSuperRows - 1, (word & 8) << 1, none);
    beside = (west << 4 | west << 5 | west << 3) & 0xF0;
  }

  /// Whether another piece, whose super-pixel is `back` places earlier, touches it.
  [[nodiscard]] HITWEAVE_FN auto is_touched_by(Number other, Number back) const {
    Number pixels = select(back == 1, south, Number(0));
    pixels = select(back == kToNextColumn - 1, north_west, pixels);
    pixels = select(back == kToNextColumn, beside, pixels);
    pixels = select(back == kToNextColumn + 1, south_west, pixels);
    return (pixels & other) > 0;
  }
};

/// An entry of the list of linked pieces is the piece, above how far back its second neighbour is, if it has one.
inline constexpr int kLinkBits = 8;
inline constexpr int kManyOthers = (1 << kLinkBits) - 1;

/// Leaves each cluster's sums with its first piece.
template <class Team>
HITWEAVE_FN void label_exactly(const Team& team, int* pieces, const UnionFind& forest, int count, int* linked,
                               int& n_hooked, const Sums& sums) {
  // What stands before the first piece is too far from any other, and ends each search.
  constexpr int kFarBack = -(1 << kSensorShift);
  team.once([&] { store(pieces - kLanes, Ints(kFarBack)); });

  // Most pieces touch no earlier one, and nearly all others just one, which becomes their parent at no cost.
  const int n_linked = team.pack(count, count, [&](Ints items, auto keep) {
    const int first = first_lane(items);
    const Ints own = count_from(first);
    const Ints word = load(pieces + first);
    const Fringe<Ints> fringe(word);
    Ints parent = own;
    Ints others = 0;
    Mask is_near = own < count;
    for (int steps = 1;; ++steps) {
      const Ints other = load(pieces + first - steps);
      const Ints back = (word >> kRowShift) - (other >> kRowShift);
      is_near = is_near && back < kToNextColumn + 2;
      if (!any(is_near)) break;
      const Mask touches = is_near && fringe.is_touched_by(other, back);
      others = select(touches, select(others > 0, Ints(kManyOthers), own - parent), others);
      parent = select(touches, own - steps, parent);
    }
    const Packer packer = keep(parent < own);
    packer(linked, own * (1 << kLinkBits) + others);
    const SumOf<Ints> sum = sum_of_piece(word);
    store(forest.parent + first, parent);
    store(sums.size + first, sum.size);
    store(sums.column + first, sum.column);
    store(sums.row + first, sum.row);
  });

  // A piece with several earlier neighbours may join trees whose roots have none.
  team.once([&] { n_hooked = 0; });
  const auto join_others = [&](int i) {
    const int piece = linked[i] >> kLinkBits;
    const int others = linked[i] & kManyOthers;
    const auto unite_with = [&](int other) {
      const int hooked = forest.unite(piece, other);
      if (hooked >= 0) linked[n_linked + atomic_add(n_hooked, 1)] = hooked << kLinkBits;
    };
    if (others > 0 && others != kManyOthers) unite_with(piece - others);
    for (int other = piece - 1; others == kManyOthers && other >= 0; --other) {
      const int back = (pieces[piece] >> kRowShift) - (pieces[other] >> kRowShift);
      if (back > kToNextColumn + 1) break;
      if (Fringe<int>(pieces[piece]).is_touched_by(pieces[other], back)) unite_with(other);
    }
  };
  team.for_lanes(n_linked, [&](Ints items, Mask live) {
    // Few have any, and lanes pick those out with no branch to guess.
    const int first = first_lane(items);
    if constexpr (kLanes > 1) live = live && (load(linked + first) & kManyOthers) > 0;
    for_each_lane(live, [&](int lane) { join_others(first + lane); });
  });
  team.for_each(n_linked + n_hooked, [&](int i) {
    const int piece = linked[i] >> kLinkBits;
    const int root = forest.root_of(piece);
    atomic_add(sums.size[root], sums.size[piece] & ((1 << kSizeBits) - 1));
    atomic_add(sums.column[root], sums.column[piece]);
    atomic_add(sums.row[root], sums.row[piece]);
    sums.size[piece] = 0;
  });
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
