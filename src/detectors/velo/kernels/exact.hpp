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
  Number west;   // in the column of pixels to its west, whose bit 12 is the piece's own lowest row

  HITWEAVE_FN explicit Fringe(Number word) {
    const Number row = word >> kRowShift & (lhcb::kSuperRows - 1);
    const Number own = word & 15;
    const Number on_sensor =
        select(row > 0, select(row < lhcb::kSuperRows - 1, Number(0x1F800), Number(0xF800)), Number(0x1F000));
    south = select(row > 0 && (word & 0x11) > 0, Number(0x88), Number(0));
    west = (own << 11 | own << 12 | own << 13) & on_sensor;
  }

  /// Whether another piece, whose super-pixel is `back` places earlier, touches it.
  [[nodiscard]] HITWEAVE_FN auto is_touched_by(Number other, Number back) const {
    const Number rows_up = clamp((kToNextColumn + 2 - back) << 2, 0, 16);
    return (select(back == 1, south, west >> rows_up & 0xF0) & other) > 0;
  }
};

/// A *fork* is a piece with several earlier neighbours. Its entry has its number in the high bits, and the distance
/// back to its second neighbour in the low ones.
inline constexpr int kLinkBits = 8;
inline constexpr int kManyOthers = (1 << kLinkBits) - 1;

/// The search for neighbours takes this many steps back before it asks whether to go on. The pieces have room before
/// them for its last ones.
inline constexpr int kStepsAtOnce = kOnGpu ? 4 : 2;
inline constexpr int kRoomBefore = kLanes > 1 ? 2 * kLanes : kStepsAtOnce;
static_assert(kRoomBefore <= kSparePieces);

/// The counts of the lists that items add to in any order.
struct LinkCounts {
  int forks, hooked;
};

/// Writes the sums of each root's cluster to `out`, and returns how many there are. `later_piece(i)` names the
/// `n_later` pieces that are no root.
template <class Team, class LaterPiece>
HITWEAVE_FN int add_up_clusters(const Team& team, int* pieces, const UnionFind& forest, int count, int n_later,
                                LaterPiece later_piece, const Sums& out) {
  const auto add = [&](int to, const SumOf<int>& sum) {
    atomic_add(out.size[to], sum.size & ((1 << kSizeBits) - 1));
    atomic_add(out.column[to], sum.column);
    atomic_add(out.row[to], sum.row);
  };

  if constexpr (kOnGpu) {
    // It writes only the roots, each of whose words then gives way to its cluster's number.
    const int clusters = team.compact(
        count, [&](int piece) { return forest.parent[piece] == piece; },
        [&](int root, int cluster) {
          const SumOf<int> sum = sum_of_piece(pieces[root]);
          out.size[cluster] = sum.size;
          out.column[cluster] = sum.column;
          out.row[cluster] = sum.row;
          pieces[root] = cluster;
        });
    team.for_each(n_later,
                  [&](int i) { add(pieces[forest.root_of(later_piece(i))], sum_of_piece(pieces[later_piece(i)])); });
    return clusters;
  }

  // A CPU computes the sums of all pieces in its lanes, and packs the roots' in place.
  team.for_lanes(count, [&](Ints items, Mask /*live*/) {
    const int at = first_lane(items);
    const SumOf<Ints> sum = sum_of_piece(load(pieces + at));
    store(out.size + at, sum.size);
    store(out.column + at, sum.column);
    store(out.row + at, sum.row);
  });
  team.for_each(n_later, [&](int i) {
    const int piece = later_piece(i);
    add(forest.root_of(piece), {out.size[piece], out.column[piece], out.row[piece]});
  });
  return team.pack(count, count, [&](Ints items, auto keep) {
    const int at = first_lane(items);
    const SumOf<Ints> sum{load(out.size + at), load(out.column + at), load(out.row + at)};
    append_sums(keep(load(forest.parent + at) == count_from(at)), sum, out);
  });
}

/// Writes the sums of the clusters to `out`, and returns how many there are. The pieces are used up. `linked` gets all
/// but each cluster's first: the forks from its end, and the rest from its start.
template <class Team>
HITWEAVE_FN int label_exactly(const Team& team, int* pieces, const UnionFind& forest, int count, int* linked,
                              LinkCounts& counts, const Sums& out) {
  team.once([&] {
    for (int i = 0; i < kRoomBefore; i += kLanes) store(pieces - kRoomBefore + i, Ints(kFarBack));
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
    constexpr int kOneNeighbour = 1 << 16;
    Ints found = 0;  // how many neighbours, above the sum of the steps back to them
    Mask is_near = own < count;
    HITWEAVE_ROLLED
    for (int steps = 1; any(is_near); steps += kStepsAtOnce) {
      Ints back = 0;
      HITWEAVE_UNROLLED
      for (int i = 0; i < kStepsAtOnce; ++i) {
        const Ints other = load(pieces + first - steps - i);
        back = (word >> kRowShift) - (other >> kRowShift);
        const Mask touches = fringe.is_touched_by(other, back);
        found = select(touches, found + (kOneNeighbour + steps + i), found);
        parent = select(touches, own - (steps + i), parent);
      }
      is_near = is_near && back < kToNextColumn + 2;
    }
    const Packer packer = keep((found >> 16) == 1);
    packer(linked, own);
    store(forest.parent + first, parent);

    const Mask is_fork = packer.live && found >= 2 * kOneNeighbour;
    if (kLanes == 1 && !any(is_fork)) return;
    const Ints others = select((found >> 16) == 2, (found & 0xFFFF) - (own - parent), Ints(kManyOthers));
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
  const auto later_piece = [&](int i) {
    return i < in_front ? linked[i] : linked[last_fork - (i - in_front)] >> kLinkBits;
  };
  return add_up_clusters(team, pieces, forest, count, in_front + counts.forks, later_piece, out);
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
