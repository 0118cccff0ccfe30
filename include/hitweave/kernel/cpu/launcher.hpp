#pragma once

#include "hitweave/kernel/cpu/team.hpp"
#include "hitweave/kernel/queue.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

// Threads share out slices of a batch, not the groups of a kernel: a slice then stays in one core's
// cache through all stages, and no stage waits for a slow thread.
inline constexpr int kMostTeamsAtOnce = 1;

template <class Kernel>
HITWEAVE_WHOLE_KERNEL void start_teams(compute::Queue& /*queue*/, const Kernel kernel, int groups) {
  typename Kernel::Shared shared{};
  for (int group = 0; group < groups; ++group) kernel(CpuTeam{}, shared, group);
}

template <class Kernel>
HITWEAVE_WHOLE_KERNEL void start_lanes(compute::Queue& /*queue*/, const Kernel kernel, const int* count,
                                       int /*limit*/) {
  CpuTeam{}.for_lanes(*count, kernel);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
