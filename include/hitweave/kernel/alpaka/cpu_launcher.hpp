#pragma once

// Kernels on Alpaka's serial and TBB accelerators, whose blocks are one thread each.

#include "hitweave/kernel/alpaka/cpu_queue.hpp"
#include "hitweave/kernel/cpu/team.hpp"
#include "hitweave/kernel/queue.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kMostTeamsAtOnce = 64;

// Both accelerators call these, so a kernel is compiled once. Its shared memory is on the stack, where it is not
// bound by ALPAKA_BLOCK_SHARED_DYN_MEMBER_ALLOC_KIB, on which a whole program would have to agree.
template <class Kernel>
HITWEAVE_WHOLE_KERNEL void run_teams(const Kernel& kernel, int first, int last) {
  typename Kernel::Shared shared{};
  for (int group = first; group < last; ++group) kernel(CpuTeam{}, shared, group);
}

template <class Kernel>
HITWEAVE_WHOLE_KERNEL void run_lanes(const Kernel& kernel, int first, int last) {
  for (int item = first; item < last; ++item) kernel(item, true);
}

template <class Kernel>
void start_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  static_cast<AlpakaCpuQueue*>(queue.native())
      ->run([](const void* own, int first, int last) { run_teams(*static_cast<const Kernel*>(own), first, last); },
            &kernel, groups);
}

template <class Kernel>
void start_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int /*limit*/) {
  static_cast<AlpakaCpuQueue*>(queue.native())
      ->run([](const void* own, int first, int last) { run_lanes(*static_cast<const Kernel*>(own), first, last); },
            &kernel, *count);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
