#pragma once

#include <cstdint>

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// A team of threads that run the same text: a warp or a part of one, a block, a wavefront or a work-group.
///
/// Outside the operations below, all members compute the same values and write nothing. Every
/// operation is fenced on both sides, so it sees all earlier writes, and kernels need no barriers.
/// The items of one operation run in any order and must not depend on each other.
///
/// `Group` supplies rank, size, sync, total, maximum, minimum, sum_before, count_before and broadcast, and
/// perhaps its own `take_slot`.
template <class Group>
struct SimtTeam : Group {
  /// Runs `body()` on one member.
  template <class Body>
  HITWEAVE_FN void once(Body body) const {
    this->sync();
    if (this->rank() == 0) body();
    this->sync();
  }

  /// Runs `body(item)` for every item below `count`.
  template <class Body>
  HITWEAVE_FN void for_each(int count, Body body) const {
    this->sync();
    HITWEAVE_ROLLED
    for (int item = this->rank(); item < count; item += this->size()) body(item);
    this->sync();
  }

  /// The same for the items that `keep(item)` accepts. A CPU is spared a branch for each that it cannot predict.
  template <class Keep, class Body>
  HITWEAVE_FN void for_those(int count, Keep keep, Body body) const {
    for_each(count, [&](int item) {
      if (keep(item)) body(item);
    });
  }

  /// Runs `body(items, live)`. On a CPU the last call may have lanes past `count`, which are not live.
  template <class Body>
  HITWEAVE_FN void for_lanes(int count, Body body) const {
    for_each(count, [&](int item) { body(item, true); });
  }

  /// The sum of `term(item)`, modulo 2^32, so that narrow counters can be packed into one.
  template <class Term>
  [[nodiscard]] HITWEAVE_FN std::uint32_t sum(int count, Term term) const {
    std::uint32_t own = 0;
    for_each(count, [&](int item) { own += static_cast<std::uint32_t>(term(item)); });
    return this->total(own);
  }

  /// Runs `place(item, sum of size() over the earlier items)` and returns the whole sum.
  template <class Size, class Place>
  HITWEAVE_FN int scan(int count, Size size, Place place) const {
    this->sync();
    int total = 0;
    for (int first = 0; first < count; first += this->size()) {
      const int item = first + this->rank();
      int all = 0;
      const int before = this->sum_before(item < count ? size(item) : 0, all);
      if (item < count) place(item, total + before);
      total += all;
    }
    this->sync();
    return total;
  }

  /// Runs `place(item, slot)` for the items that `keep(item)` accepts, with slots in item order.
  /// Returns how many there are.
  template <class Keep, class Place>
  HITWEAVE_FN int compact(int count, Keep keep, Place place) const {
    this->sync();
    int total = 0;
    for (int first = 0; first < count; first += this->size()) {
      const int item = first + this->rank();
      const bool kept = item < count && keep(item);
      int all = 0;
      const int before = this->count_before(kept, all);
      if (kept) place(item, total + before);
      total += all;
    }
    this->sync();
    return total;
  }

  /// `compact` for lanes. `body(items, keep)` calls `keep(mask)` once, and appends values to arrays
  /// with the `Packer` that it gets. Returns how many were kept; those past `room` are not stored
  /// faithfully. The arrays need `kWidestLanes` entries beyond `room`.
  template <class Body>
  HITWEAVE_FN int pack(int count, int room, Body body) const {
    this->sync();
    int total = 0;
    for (int first = 0; first < count; first += this->size()) {
      const int item = first + this->rank();
      body(min(item, count - 1), [&](bool wanted) {
        int all = 0;
        const bool kept = wanted && item < count;
        const int place = total + this->count_before(kept, all);
        total += all;
        return Packer{kept && place < room, min(place, room), item < count};
      });
    }
    this->sync();
    return total;
  }

  /// The placing step of a stable counting sort. Runs `place(item, slot)`, with the slot taken from
  /// `next[bucket(item)]`, which counts on. Earlier items get earlier slots, and a negative bucket gets none.
  template <class Bucket, class Place>
  HITWEAVE_FN void deal(int count, int* next, Bucket bucket, Place place) const {
    for (int first = 0; first < count; first += this->size()) {
      this->sync();
      const int item = first + this->rank();
      const int own = item < count ? bucket(item) : -1;
      const int slot = next_slot(next, own, min(this->size(), count - first));
      if (own >= 0) place(item, slot);
    }
    this->sync();
  }

  /// The best of the bids `offer(items)`. Here and in `pack`, spare lanes repeat the last item and do not count.
  template <int kValues, class Offer>
  [[nodiscard]] HITWEAVE_FN Best<kValues> best_of(int count, Offer offer) const {
    Best<kValues> own{0.0F, -1, {}};
    for_each(count, [&](int item) {
      const Bid<kValues> bid = offer(item);
      if (!(bid.score > own.score)) return;
      own.score = bid.score;
      own.item = item;
      for (int i = 0; i < kValues; ++i) own.value[i] = bid.value[i];
    });
    // Positive floats are ordered like their bits, and as unsigned -1 loses against every item.
    const std::uint32_t top = this->maximum(bits_of(own.score));
    const std::uint32_t item = this->minimum(static_cast<std::uint32_t>(bits_of(own.score) == top ? own.item : -1));
    const int owner = static_cast<int>(item % static_cast<std::uint32_t>(this->size()));
    Best<kValues> best{float_of(top), static_cast<int>(item), {}};
    for (int i = 0; i < kValues; ++i) best.value[i] = this->broadcast(own.value[i], owner);
    return best;
  }

 private:
  /// The slots of the first `members`, in their order.
  HITWEAVE_FN int next_slot(int* next, int bucket, [[maybe_unused]] int members) const {
    if constexpr (requires(const Group& group) { group.take_slot(next, bucket); }) {
      return this->take_slot(next, bucket);
    } else {
      int before = 0;
      int all = 0;
      for (int member = 0; member < members; ++member) {
        const int same = this->broadcast(bucket, member) == bucket ? 1 : 0;
        before += member < this->rank() ? same : 0;
        all += same;
      }
      const int slot = bucket < 0 ? 0 : next[bucket] + before;
      this->sync();
      if (bucket >= 0 && before + 1 == all) next[bucket] = slot + 1;
      return slot;
    }
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
