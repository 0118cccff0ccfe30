#pragma once

#include <cstdint>

#include "detectors/stt/kernels/drift.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// A bunch's part of the index.
struct BunchIndex {
  const std::uint16_t* group_starts;
  int *words, *rows;

  HITWEAVE_FN BunchIndex(const Workspace& work, int bunch)
      : group_starts(work.group_starts + static_cast<std::int64_t>(bunch) * (work.n_groups + 1)),
        words(work.entry_words + work.bunches[bunch].first_entry),
        rows(work.entry_rows + work.bunches[bunch].first_entry) {}

  [[nodiscard]] HITWEAVE_FN int slot_of(int entry) const { return words[entry] & kVoidSlot; }
};

/// A CPU takes items bunch by bunch. With the first item of one, it starts to fetch what the stage needs of that bunch.
struct Needs {
  bool index, triplets, claims;
};
HITWEAVE_FN void prepare_bunch(const Workspace& work, int bunch, int bunch_before, Needs needs) {
  if (kOnGpu || bunch == bunch_before) return;
  const BunchHeader& header = work.bunches[bunch];
  const BunchIndex index(work, bunch);
  const int entries = index.group_starts[work.n_groups];
  prefetch(index.group_starts, needs.index && is_stream(work) ? work.n_groups : 0);
  prefetch(index.words, needs.index ? entries : 0);
  prefetch(index.rows, entries);
  prefetch(work.triplets + header.first_row, needs.triplets ? header.last_row - header.first_row : 0);
  prefetch(work.claim + header.first_row, needs.claims ? header.last_row - header.first_row : 0);
}

/// Up to kRoom hits; later ones are left out. The arrays are the caller's: a GPU keeps an object that has an array in
/// slow memory as a whole, and the count should be in a register.
template <int kRoom>
struct HitList {
  using Room = int[kRoom + kLanes];
  int *entries, *words;
  int count = 0;

  HITWEAVE_FN void operator()(Mask keep, Ints entry, Ints word) {
    store_packed(entries + count, keep, entry);
    store_packed(words + count, keep, word);
    count = min(count + count_true(keep), kRoom);
  }
};

/// The free hits that are close enough in time to a pivot hit to be on its track. They are the same in whichever bunch
/// the pivot lies, and that is why results do not depend on the bunches.
struct Surroundings : BunchIndex {
  const Workspace& work;
  int slot, tick, row;   // of the pivot hit
  int earliest, latest;  // in ticks after it
  bool ticks_wrap;       // the bunch is so long that hits with close ticks in their words may be far apart

  HITWEAVE_FN Surroundings(const Workspace& workspace, Pivot pivot)
      : BunchIndex(workspace, pivot.bunch),
        work(workspace),
        slot(slot_of(pivot.entry)),
        tick(words[pivot.entry] >> kSlotBits),
        row(rows[pivot.entry]),
        earliest(-work.model->coincidence),
        latest(work.model->coincidence),
        ticks_wrap(work.bunches[pivot.bunch].core.last - work.bunches[pivot.bunch].core.first +
                       2 * work.input.overlap >=
                   kTickRange) {}

  /// Leaves out the hits that are not within a drift time of `t0`, give or take.
  HITWEAVE_FN void narrow_to(float t0) {
    constexpr float kLeewayNs = 12.0F;  // the error of a segment's t0
    if (!is_stream(work)) return;
    earliest = max(earliest, truncate((t0 - kLeewayNs) * kTicksPerNs));
    latest = min(latest, truncate((t0 + work.model->drift.longest_ns + kLeewayNs) * kTicksPerNs));
  }

  /// Leaves out those that are not within a drift time of another hit as well.
  HITWEAVE_FN void narrow_to_pair_with(int entry) {
    earliest += max(ticks_to(entry), 0);
    latest += min(ticks_to(entry), 0);
  }

  [[nodiscard]] HITWEAVE_FN int ticks_to(int entry) const {
    return wrapping_difference(words[entry], tick * kMaxSlots) >> kSlotBits;
  }
  [[nodiscard]] HITWEAVE_FN float time_of(int entry) const { return to_float(ticks_to(entry)) * kNsPerTick; }

  /// Runs `visit(mask, entries, words)` for the hits from one slot to another, both included. The ticks in these
  /// words count from the pivot's.
  template <class Visit>
  HITWEAVE_FN void in_slots(int first, int last, Visit&& visit) const {
    const int end = group_starts[static_cast<unsigned>(last) / kSlotsPerGroup + 1];
    int next = group_starts[static_cast<unsigned>(first) / kSlotsPerGroup];
    // Lanes look at an empty run too: that is cheaper than a branch that cannot be predicted.
    if (kLanes == 1 && next == end) return;
    do {
      look_at(next, end, first, last, visit);
      next += kLanes;
    } while (next < end);
  }

  /// The same for one set of entries, from `next` on.
  template <class Visit>
  HITWEAVE_FN void look_at(int next, int end, int first, int last, Visit& visit) const {
    const Ints entries = count_from(next);
    const Ints word = wrapping_difference(load(words + next), Ints(tick * kMaxSlots));
    const Ints own = word & kVoidSlot;
    Mask wanted = entries < end && own >= first && own < last + 1 && word >= earliest * kMaxSlots &&
                  word < (latest + 1) * kMaxSlots;
    if (ticks_wrap) wanted = truly_close(wanted, next);
    visit(wanted, entries, word);
  }

  [[nodiscard]] HITWEAVE_FN int hits_in(int which) const {
    int hits = 0;
    in_slots(which, which, [&](Mask wanted, Ints /*entries*/, Ints /*words*/) { hits += count_true(wanted); });
    return hits;
  }

  /// Whether a straw has a hit in time, be it free or taken.
  [[nodiscard]] HITWEAVE_FN bool is_lit(int which) const {
    const int group = which / kSlotsPerGroup;
    for (int entry = group_starts[group]; entry < group_starts[group + 1]; ++entry) {
      const std::int64_t after = work.tick[rows[entry]] - work.tick[row];
      if (work.slot[rows[entry]] == which && after >= earliest && after <= latest) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] HITWEAVE_FN Mask truly_close(Mask wanted, int first) const {
    PerLane<int> close{};
    for_each_lane(wanted, [&](int lane) {
      const std::int64_t after = work.tick[rows[first + lane]] - work.tick[row];
      close[lane] = after >= earliest && after <= latest ? 1 : 0;
    });
    return close.get() > 0;
  }
};

/// A claim is the number that a candidate writes on its hits, and the highest one wins a hit. It orders by round, then
/// by score, and then by a number of the seed that no other seed near the same hits has.
HITWEAVE_FN std::uint64_t claim_of(int round, float score, const Surroundings& pivot, int choice) {
  constexpr int kTickBits = 18;
  static_assert((1 << kTickBits) > 4 * straws::kLongestDriftNs * kTicksPerNs && kSeedsPerPivot <= 4 &&
                2 * kPasses < 16);
  std::uint64_t claim = static_cast<std::uint64_t>(round + 1) << 24 | bits_of(score) >> 7;
  claim = claim << kSlotBits | static_cast<std::uint64_t>(pivot.slot);
  claim = claim << kTickBits | static_cast<std::uint64_t>(pivot.tick & ((1 << kTickBits) - 1));
  return claim << 2 | static_cast<std::uint64_t>(choice);
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
