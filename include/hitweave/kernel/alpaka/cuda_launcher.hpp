#pragma once

// Kernels on Alpaka's CUDA accelerator. Teams are those of the CUDA back end, as Alpaka has no parts of a warp.

#include "hitweave/kernel/alpaka/grid.hpp"
#include "hitweave/kernel/gpu/grid.hpp"
#include "hitweave/kernel/queue.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

using CudaAccelerator = Accelerator<alpaka::TagGpuCudaRt>;

template <class Kernel>
struct BlockOfTeams {
  static constexpr int kThreads = threads_of<Kernel>();
  static constexpr int kTeams = teams_per_block(kThreads, kTeamsMayBeWide ? registers_of<Kernel>() : 0);
  Kernel kernel;
  int groups;

  template <class Acc>
  HITWEAVE_FN void operator()(const Acc& /*acc*/) const {
    run_block_of_teams<kThreads, kTeams>(kernel, groups);
  }
};

template <class Kernel>
struct BlockOfLanes {
  Kernel kernel;
  const int* count;

  template <class Acc>
  HITWEAVE_FN void operator()(const Acc& /*acc*/) const {
    run_block_of_lanes(kernel, count);
  }
};

template <class Kernel, class Work>
void start_blocks(compute::Queue& queue, const Work& work, int blocks, int threads) {
  alpaka::exec<CudaAccelerator>(*static_cast<alpaka::QueueCudaRtNonBlocking*>(queue.native()), grid_of(blocks, threads),
                                work);
  require(cudaGetLastError(), Kernel::kName);
}

template <class Kernel>
void start_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  using Work = BlockOfTeams<Kernel>;
  start_blocks<Kernel>(queue, Work{kernel, groups}, (groups - 1) / Work::kTeams + 1, Work::kThreads * Work::kTeams);
}

template <class Kernel>
void start_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int limit) {
  start_blocks<Kernel>(queue, BlockOfLanes<Kernel>{kernel, count}, blocks_of_lanes(limit), kLeastBlockSize);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
