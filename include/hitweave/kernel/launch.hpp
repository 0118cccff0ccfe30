#pragma once

// All that a pipeline needs to start kernels on the target it is being compiled for.

#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

#if defined(HITWEAVE_TARGET_ALPAKA_CPU)
#include "hitweave/kernel/alpaka/cpu_launcher.hpp"
#elif defined(HITWEAVE_TARGET_ALPAKA_CUDA)
#include "hitweave/kernel/alpaka/cuda_launcher.hpp"
#elif defined(HITWEAVE_TARGET_CUDA) || defined(HITWEAVE_TARGET_HIP)
#include "hitweave/kernel/gpu/launcher.hpp"
#elif defined(HITWEAVE_TARGET_SYCL)
#include "hitweave/kernel/sycl/launcher.hpp"
#elif defined(HITWEAVE_TARGET_CHECK)
#include "hitweave/kernel/check/launcher.hpp"
#else
#include "hitweave/kernel/cpu/launcher.hpp"
#endif

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr compute::Target kThisTarget = compute::Target::HITWEAVE_TARGET;

/// While it lasts, a CPU may run the teams and lanes of one launch on several threads, as a GPU always does. Such
/// kernels use the atomics of `among_threads` for what their teams have in common, and their spare lanes write to no
/// other's place.
class SharedAmongThreads {
 public:
  explicit SharedAmongThreads(compute::Queue& queue) : queue_(queue) { queue.use_offered_threads(true); }
  SharedAmongThreads(const SharedAmongThreads&) = delete;
  SharedAmongThreads& operator=(const SharedAmongThreads&) = delete;
  ~SharedAmongThreads() { queue_.use_offered_threads(false); }

 private:
  compute::Queue& queue_;
};

/// Runs `kernel(team, shared, group)` with one team for each group below `groups`.
template <class Kernel>
void launch_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  queue.begin_stage();
  if (groups > 0) start_teams(queue, kernel, groups);
  queue.end_stage(Kernel::kName);
}

/// The first `*count` of `groups`, or of all numbers if that is null. The count stays on the device; `limit` bounds it.
struct GroupList {
  const int* groups;
  const int* count;
  int limit;
};

template <class Kernel>
struct GroupByGroup {
  static constexpr const char* kName = Kernel::kName;
  static constexpr int kThreads = threads_of<Kernel>();
  static constexpr int kRegisters = registers_of<Kernel>();
  using Shared = typename Kernel::Shared;
  Kernel kernel;
  GroupList list;
  int teams;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int first) const {
    for (int i = first; i < *list.count; i += teams) kernel(team, shared, list.groups != nullptr ? list.groups[i] : i);
  }
};

template <class Kernel>
void launch_teams(compute::Queue& queue, const Kernel& kernel, const GroupList& list) {
#if defined(HITWEAVE_HOST_KNOWS_COUNTS)
  const int teams = list.limit > 0 ? *list.count : 0;
#else
  const int teams = list.limit < kMostTeamsAtOnce ? list.limit : kMostTeamsAtOnce;
#endif
  launch_teams(queue, GroupByGroup<Kernel>{kernel, list, teams}, teams);
}

template <class Kernel>
void launch_teams(compute::Queue& queue, const Kernel& kernel, const int* count, int limit) {
  launch_teams(queue, kernel, GroupList{nullptr, count, limit});
}

/// Runs `kernel(items, live)` over `*count` items.
template <class Kernel>
void launch_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int limit) {
  queue.begin_stage();
  if (limit > 0) start_lanes(queue, kernel, count, limit);
  queue.end_stage(Kernel::kName);
}

template <class Kernel>
struct ItemByItem {
  static constexpr const char* kName = Kernel::kName;
  Kernel kernel;

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    for_each_lane(live, [&](int lane) { kernel(first_lane(items) + lane); });
  }
};

/// The same for scalar code: runs `kernel(item)`.
template <class Kernel>
void launch_items(compute::Queue& queue, const Kernel& kernel, const int* count, int limit) {
  launch_lanes(queue, ItemByItem<Kernel>{kernel}, count, limit);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
