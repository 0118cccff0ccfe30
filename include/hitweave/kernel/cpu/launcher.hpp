#pragma once

#include "hitweave/kernel/cpu/team.hpp"
#include "hitweave/kernel/queue.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

// As a rule, threads share out the slices of a batch and not the groups of a kernel. A slice then stays in one core's
// cache through all stages, and no stage waits for a slow thread.

/// A launch returns when its kernel has ended, so the host can read a count and start just as many teams.
#define HITWEAVE_HOST_KNOWS_COUNTS

template <class Kernel>
HITWEAVE_WHOLE_KERNEL void run_teams(const void* launched, int first, int end) {
  const Kernel kernel = *static_cast<const Kernel*>(launched);
  typename Kernel::Shared shared{};
  for (int group = first; group < end; ++group) kernel(CpuTeam{}, shared, group);
}

template <class Kernel>
struct OverItems {
  Kernel kernel;
  int count;
};

/// `first` and `end` count sets of lanes.
template <class Kernel>
HITWEAVE_WHOLE_KERNEL void run_lanes(const void* launched, int first, int end) {
  const auto [kernel, count] = *static_cast<const OverItems<Kernel>*>(launched);
  for (int set = first; set < end; ++set) {
    const Ints items = count_from(set * kLanes);
    kernel(items, items < count);
  }
}

inline void run_parts(compute::Queue& queue, int count, compute::KernelThreads::Part part, const void* kernel) {
  if (compute::KernelThreads* threads = queue.threads()) return threads->share_out(count, part, kernel);
  part(kernel, 0, count);
}

template <class Kernel>
void start_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  run_parts(queue, groups, run_teams<Kernel>, &kernel);
}

template <class Kernel>
void start_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int /*limit*/) {
  const OverItems<Kernel> launched{kernel, *count};
  run_parts(queue, (*count + kLanes - 1) / kLanes, run_lanes<Kernel>, &launched);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
