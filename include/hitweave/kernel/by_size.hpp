#pragma once

// Threads that run together all wait for the slowest, so a GPU takes its work in the order of size. A light group then
// gets a few threads of a warp, beside others like it, and only a heavy one gets a whole team.

#include "hitweave/kernel/by_size_data.hpp"
#include "hitweave/kernel/launch.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// Sizes go from 1 to kLargestSize. These two stand beside them.
inline constexpr int kNoWork = 0;
inline constexpr int kLargestSize = 62;
inline constexpr int kHeavy = kLargestSize + 1;

/// Sorts each tile on its own. That is enough to give a warp work of one size, and keeps neighbours near each other.
template <class Size>
struct SortBySize {
  static constexpr const char* kName = "SortBySize";
  static constexpr int kThreads = 512;
  static constexpr int kTile = 1024;
  struct Shared {
    int next[kHeavy + 1];
    std::uint8_t size[kTile];
  };
  compute::SizeOrder sorted;
  const int* count;
  Size size_of;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int tile) const {
    const int first = tile * kTile;
    const int length = min(kTile, (count != nullptr ? *count : sorted.limit) - first);
    if (length <= 0) return;
    team.for_each(kHeavy + 1, [&](int size) { shared.next[size] = 0; });
    team.for_each(length, [&](int i) {
      shared.size[i] = static_cast<std::uint8_t>(size_of(first + i));
      atomic_add(shared.next[shared.size[i]], 1);
    });
    // The largest come first, so that they are not the last to end.
    team.scan(
        kHeavy + 1, [&](int i) { return shared.next[kHeavy - i]; },
        [&](int i, int before) { shared.next[kHeavy - i] = first + before; });
    team.for_each(length, [&](int i) {
      const int size = shared.size[i];
      sorted.order[atomic_add(shared.next[size], 1)] = size == kNoWork || size == kHeavy ? -1 : first + i;
      if (size == kHeavy) sorted.heavy[atomic_add(sorted.heavy[sorted.limit], 1)] = first + i;
    });
  }
};

/// Orders the first `*count` numbers, or all up to the limit if that is null, by `size_of(number)`. The count of the
/// heavy ones must be 0 before.
template <class Size>
void sort_by_size(compute::Queue& queue, const compute::SizeOrder& sorted, const int* count, const Size& size_of) {
  constexpr int kTile = SortBySize<Size>::kTile;
  launch_teams(queue, SortBySize<Size>{sorted, count, size_of}, (sorted.limit + kTile - 1) / kTile);
}

template <class Kernel>
struct InOrder : Kernel {
  const int* order;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, typename Kernel::Shared& shared, int place) const {
    if (order[place] >= 0) Kernel::operator()(team, shared, order[place]);
  }
};

/// Runs one kernel for the heavy groups and another for the light ones.
template <class ForHeavy, class ForLight>
void launch_by_size(compute::Queue& queue, const ForHeavy& for_heavy, const ForLight& for_light,
                    const compute::SizeOrder& groups) {
  launch_teams(queue, for_heavy, GroupList{groups.heavy, groups.heavy + groups.limit, groups.limit});
  launch_teams(queue, InOrder<ForLight>{for_light, groups.order}, groups.limit);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
