#pragma once

// Exact 8-connected labelling: a union-find over pieces, in which each cluster's first piece is its root.

#include <cstdint>

#include "detectors/velo/kernels/pieces.hpp"
#include "detectors/velo/kernels/sums.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/kernel/union_find.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// The pixels that would touch a piece, in the earlier super-pixels around it.
template <class Number>
struct Fringe {
  Number south;  // in the super-pixel below
  Number west;   // in the column of pixels to its west, whose bit 8 is the piece's own lowest row

  HITWEAVE_FN explicit Fringe(Number word) {
    const Number row = word >> kRowShift & (lhcb::kSuperRows - 1);
    const Number own = word & 15;
    const Number on_sensor =
        select(row > 0, select(row < lhcb::kSuperRows - 1, Number(0x1F80), Number(0xF80)), Number(0x1F00));
    south = select(row > 0 && (word & 0x11) > 0, Number(0x88), Number(0));
    west = (own << 7 | own << 8 | own << 9) & on_sensor;
  }

  /// Whether another piece, whose super-pixel is from 0 to kToNextColumn + 1 places earlier, touches it.
  [[nodiscard]] HITWEAVE_FN auto is_touched_by(Number other, Number back) const {
    const Number rows_up = min((kToNextColumn + 1 - back) << 2, Number(12));
    return select(back == 1, other & south, ((other & 0xF0) << rows_up) & west) > 0;
  }
};

/// A *fork* is a piece with several earlier neighbours. It is listed above how far back its second neighbour is.
inline constexpr int kLinkBits = 8;
inline constexpr int kManyOthers = (1 << kLinkBits) - 1;

/// The counts of the lists that items add to in any order.
struct LinkCounts {
  int forks, hooked;
};

/// Leaves each cluster's sums with its first piece. `linked` gets all other pieces: the forks from its end, and the
/// rest from its start.
template <class Team>
HITWEAVE_FN void label_exactly(const Team& team, int* pieces, const UnionFind& forest, int count, int* linked,
                               LinkCounts& counts, const Sums& sums) {
  team.once([&] {
    store(pieces - kLanes, Ints(kFarBack));
    counts = {};
  });
  const int last_fork = count + kLanes - 2;

  // Most pieces touch no earlier one, and nearly all others just one, which becomes their parent at no cost.
  const int n_linked = team.pack(count, count, [&](Ints items, auto keep) {
    const int first = first_lane(items);
    const Ints own = count_from(first);
    const Ints word = load(pieces + first);
    const Fringe<Ints> fringe(word);
    Ints parent = own;
    Ints others = 0;
    Mask is_near = own < count;
    HITWEAVE_ROLLED
    for (int steps = 1;; ++steps) {
      const Ints other = load(pieces + first - steps);
      const Ints back = (word >> kRowShift) - (other >> kRowShift);
      is_near = is_near && back < kToNextColumn + 2;
      if (!any(is_near)) break;
      const Mask touches = is_near && fringe.is_touched_by(other, back);
      others = select(touches, select(others > 0, Ints(kManyOthers), own - parent), others);
      parent = select(touches, own - steps, parent);
    }
    const Packer packer = keep(parent < own && others == 0);
    packer(linked, own);
    const SumOf<Ints> sum = sum_of_piece(word);
    store(forest.parent + first, parent);
    store(sums.size + first, sum.size);
    store(sums.column + first, sum.column);
    store(sums.row + first, sum.row);

    const Mask is_fork = packer.live && others > 0;
    if (kLanes == 1 && !any(is_fork)) return;
    const int end = atomic_add(counts.forks, count_true(is_fork)) + count_true(is_fork);
    Packer{is_fork, last_fork + 1 - end, true}.exactly(linked, own * (1 << kLinkBits) + others);
  });

  // A fork may join trees whose roots have no earlier neighbour.
  team.for_each(counts.forks, [&](int i) {
    const int piece = linked[last_fork - i] >> kLinkBits;
    const int others = linked[last_fork - i] & kManyOthers;
    const auto unite_with = [&](int other) {
      const int hooked = forest.unite(piece, other);
      if (hooked >= 0) linked[n_linked + atomic_add(counts.hooked, 1)] = hooked;
    };
    if (others != kManyOthers) return unite_with(piece - others);
    for (int other = piece - 1; other >= 0; --other) {
      const int back = (pieces[piece] >> kRowShift) - (pieces[other] >> kRowShift);
      if (back > kToNextColumn + 1) break;
      if (Fringe<int>(pieces[piece]).is_touched_by(pieces[other], back)) unite_with(other);
    }
  });
  const int in_front = n_linked + counts.hooked;
  team.for_each(in_front + counts.forks, [&](int i) {
    const int piece = i < in_front ? linked[i] : linked[last_fork - (i - in_front)] >> kLinkBits;
    const int root = forest.root_of(piece);
    atomic_add(sums.size[root], sums.size[piece] & ((1 << kSizeBits) - 1));
    atomic_add(sums.column[root], sums.column[piece]);
    atomic_add(sums.row[root], sums.row[piece]);
    sums.size[piece] = 0;
  });
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
