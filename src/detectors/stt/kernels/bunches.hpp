#pragma once

#include <cstdint>

#include "detectors/straws/kernels/bunches.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// A bunch's hits go by slot, and then by time.
struct BySlot {
  static constexpr int kMaxGroups = stt::kMaxGroups;

  /// A real straw is blind for the rest of its drift time, but simulated ones fire hundreds of times for a curler.
  static constexpr int kMaxPileUp = 3;

  const Workspace& work;

  HITWEAVE_FN BySlot(const Workspace& workspace, const BunchHeader& /*header*/) : work(workspace) {}

  [[nodiscard]] HITWEAVE_FN int group_of(int row) const { return work.slot[row] / kSlotsPerGroup; }

  [[nodiscard]] HITWEAVE_FN bool goes_before(int row, int other) const {
    return (work.slot[row] - work.slot[other]) * straws::kNever + work.tick[row] - work.tick[other] <
           (row < other ? 1 : 0);
  }

  HITWEAVE_FN void enter(int entry, int row) const {
    work.entry_words[entry] =
        static_cast<int>(static_cast<std::uint32_t>(work.tick[row]) << kSlotBits) | work.slot[row];
  }

  [[nodiscard]] HITWEAVE_FN bool is_repeat(int first_entry, int i) const {
    const auto tick_of = [&](int entry) { return work.tick[work.entry_rows[first_entry + entry]]; };
    const auto slot_of = [&](int entry) { return work.entry_words[first_entry + entry] & kVoidSlot; };
    if (i == 0 || slot_of(i - 1) != slot_of(i)) return false;
    int earlier = 0;
    for (int j = i - 1; j >= 0 && earlier < kMaxPileUp; --j) {
      if (slot_of(j) != slot_of(i) || tick_of(i) - tick_of(j) > work.model->coincidence) break;
      if (tick_of(j) == tick_of(i)) return true;
      earlier += tick_of(j) != tick_of(j + 1) ? 1 : 0;
    }
    return earlier == kMaxPileUp;
  }
};

using Bunches = straws::Bunches<Workspace, BySlot>;

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
