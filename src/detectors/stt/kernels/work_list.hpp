#pragma once

#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/by_size.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// `load` says how many more hits than usual the item will involve. It changes only the speed.
template <class Item>
HITWEAVE_FN void push(const WorkList<Item>& list, int load, const Item& item) {
  const int place = atomic_add(*list.count, 1);
  list.items[place] = item;
  if constexpr (kOnGpu) list.sizes[place] = static_cast<std::uint8_t>(clamp(load + 1, 1, kLargestSize));
}

/// A GPU takes the items by size. A CPU keeps them in the order of time, and so their hits in its cache.
template <class Item>
HITWEAVE_FN Item item_of(const WorkList<Item>& list, int index) {
  return list.items[kOnGpu ? list.order[index] : index];
}

struct ListedSize {
  const std::uint8_t* sizes;

  HITWEAVE_FN int operator()(int item) const { return sizes[item]; }
};

template <class Kernel, class Item>
void launch_over(compute::Queue& queue, const Kernel& kernel, const WorkList<Item>& list) {
  if constexpr (kOnGpu) sort_by_size(queue, {list.room, list.order, nullptr}, list.count, ListedSize{list.sizes});
  launch_lanes(queue, kernel, list.count, list.room);
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
