#pragma once

// All that a pipeline needs to start kernels on the target it is being compiled for.

#include "compute/stream.hpp"
#include "compute/target.hpp"

#if defined(HITWEAVE_TARGET_CUDA) || defined(HITWEAVE_TARGET_HIP)
#include "compute/gpu/launcher.hpp"
#elif defined(HITWEAVE_TARGET_SYCL)
#include "compute/sycl/launcher.hpp"
#elif defined(HITWEAVE_TARGET_CHECK)
#include "compute/check/launcher.hpp"
#else
#include "compute/cpu/launcher.hpp"
#endif

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr compute::Target kThisTarget = compute::Target::HITWEAVE_TARGET;

/// Runs `kernel(team, shared, group)` with one team for each group below `groups`.
template <class Kernel>
void launch_teams(compute::Stream& stream, const Kernel& kernel, int groups) {
  stream.begin_stage();
  if (groups > 0) start_teams(stream, kernel, groups);
  stream.end_stage(Kernel::kName);
}

/// Runs `kernel(items, live)` over `*count` items. The count stays on the device; `limit` bounds it.
template <class Kernel>
void launch_lanes(compute::Stream& stream, const Kernel& kernel, const int* count, int limit) {
  stream.begin_stage();
  if (limit > 0) start_lanes(stream, kernel, count, limit);
  stream.end_stage(Kernel::kName);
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
void launch_items(compute::Stream& stream, const Kernel& kernel, const int* count, int limit) {
  launch_lanes(stream, ItemByItem<Kernel>{kernel}, count, limit);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
