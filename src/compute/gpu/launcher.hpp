#pragma once

#include "compute/gpu/runtime.hpp"
#include "compute/gpu/warp.hpp"
#include "compute/simt_team.hpp"
#include "compute/stream.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

// A multiprocessor holds twice as many warps as blocks, so a block carries two independent teams.
inline constexpr int kTeamsPerBlock = 2;
inline constexpr int kLaneBlockSize = 64;

// The limit of a launch is often far above its count, and even idle blocks take time to start.
inline constexpr int kMostLaneBlocks = 4096;

// Teams wait on short chains of dependent steps, so many resident warps beat many registers.
// Unless its argument is declared constant, nvcc copies it for every thread of a kernel that takes its address.
#if defined(HITWEAVE_TARGET_HIP)
#define HITWEAVE_CONSTANT const
#define HITWEAVE_TEAM_BOUNDS __launch_bounds__(64 * kTeamsPerBlock)
#else
#define HITWEAVE_CONSTANT const __grid_constant__
#define HITWEAVE_TEAM_BOUNDS __launch_bounds__(32 * kTeamsPerBlock, 16)
#endif

template <class Kernel>
__global__ void HITWEAVE_TEAM_BOUNDS run_teams(HITWEAVE_CONSTANT Kernel kernel, int groups) {
  __shared__ typename Kernel::Shared shared[kTeamsPerBlock];
  const int group = static_cast<int>(blockIdx.x * kTeamsPerBlock + threadIdx.y);
  if (group < groups) kernel(SimtTeam<Warp>{}, shared[threadIdx.y], group);
}

template <class Kernel>
__global__ void __launch_bounds__(kLaneBlockSize) run_lanes(HITWEAVE_CONSTANT Kernel kernel, const int* count) {
  const int first = static_cast<int>(blockIdx.x * kLaneBlockSize + threadIdx.x);
  for (int item = first; item < *count; item += static_cast<int>(gridDim.x * kLaneBlockSize)) kernel(item, true);
}

template <class Kernel>
void start_teams(compute::Stream& stream, const Kernel& kernel, int groups) {
  const GpuQueue& queue = *static_cast<GpuQueue*>(stream.native());
  const int blocks = (groups + kTeamsPerBlock - 1) / kTeamsPerBlock;
  run_teams<<<blocks, dim3(queue.team_size, kTeamsPerBlock), 0, queue.stream>>>(kernel, groups);
  require(HITWEAVE_GPU(GetLastError)(), Kernel::kName);
}

template <class Kernel>
void start_lanes(compute::Stream& stream, const Kernel& kernel, const int* count, int limit) {
  const GpuQueue& queue = *static_cast<GpuQueue*>(stream.native());
  const int blocks = limit < kMostLaneBlocks * kLaneBlockSize ? (limit - 1) / kLaneBlockSize + 1 : kMostLaneBlocks;
  run_lanes<<<blocks, kLaneBlockSize, 0, queue.stream>>>(kernel, count);
  require(HITWEAVE_GPU(GetLastError)(), Kernel::kName);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
