#pragma once

#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// `load` is from 0, the lightest, up; more than the heaviest counts as that.
template <class Item>
HITWEAVE_FN void push(const WorkLists<Item>& lists, int load, const Item& item) {
  const int list = max(lists.n_lists - 1 - load, 0);
  atomic_add(lists.counts->total, 1);
  lists.items[static_cast<std::int64_t>(list) * lists.room + atomic_add(lists.counts->of_list[list], 1)] = item;
}

/// The heaviest come first, so that they are not the last to end.
template <class Item>
HITWEAVE_FN Item item_of(const WorkLists<Item>& lists, int index) {
  int list = 0;
  for (int earlier = 0; earlier < kLoads - 1; ++earlier) {
    const bool is_past = list == earlier && index >= lists.counts->of_list[earlier];
    index -= is_past ? lists.counts->of_list[earlier] : 0;
    list += is_past ? 1 : 0;
  }
  return lists.items[static_cast<std::int64_t>(list) * lists.room + index];
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
