#pragma once

#include <cstddef>
#include <sycl/sycl.hpp>

#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/simt_team.hpp"
#include "hitweave/kernel/sycl/errors.hpp"
#include "hitweave/kernel/sycl/work_group.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kMostTeamsAtOnce = 8192;

template <class Kernel>
struct TeamKernel {
  Kernel kernel;
  sycl::local_accessor<typename Kernel::Shared, 1> shared;

  HITWEAVE_FN void operator()(sycl::nd_item<1> item) const {
    kernel(SimtTeam<WorkGroup>{{item}}, shared[0], static_cast<int>(item.get_group(0)));
  }
};

template <class Kernel>
struct LaneKernel {
  Kernel kernel;
  const int* count;

  HITWEAVE_FN void operator()(sycl::nd_item<1> item) const {
    const int index = static_cast<int>(item.get_global_id(0));
    if (index < *count) kernel(index, true);
  }
};

template <class Kernel>
void start_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  const sycl::nd_range<1> range(static_cast<std::size_t>(groups) * kTeamSize, kTeamSize);
  guarded(Kernel::kName, [&] {
    static_cast<sycl::queue*>(queue.native())->submit([&](sycl::handler& handler) {
      handler.parallel_for(range, TeamKernel<Kernel>{kernel, {sycl::range<1>(1), handler}});
    });
  });
}

template <class Kernel>
void start_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int limit) {
  constexpr std::size_t kGroupSize = 64;
  const sycl::nd_range<1> range((limit + kGroupSize - 1) / kGroupSize * kGroupSize, kGroupSize);
  guarded(Kernel::kName, [&] {
    static_cast<sycl::queue*>(queue.native())->parallel_for(range, LaneKernel<Kernel>{kernel, count});
  });
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
