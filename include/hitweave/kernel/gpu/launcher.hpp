#pragma once

#include "hitweave/kernel/gpu/block.hpp"
#include "hitweave/kernel/gpu/runtime.hpp"
#include "hitweave/kernel/gpu/warp.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/simt_team.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

// A multiprocessor holds twice as many warps as blocks, so a block has two at least.
inline constexpr int kLeastBlockSize = 64;

// The limit of a launch is often far above its count, and even idle blocks take time to start.
inline constexpr int kMostLaneBlocks = 4096;
inline constexpr int kMostTeamsAtOnce = 16384;

// Unless its argument is declared constant, nvcc copies it for every thread of a kernel that takes its address.
#if defined(HITWEAVE_TARGET_HIP)
#define HITWEAVE_CONSTANT const
#define HITWEAVE_TEAM_BOUNDS(threads, registers) __launch_bounds__(2 * 64)
#else
#define HITWEAVE_CONSTANT const __grid_constant__
#define HITWEAVE_TEAM_BOUNDS(threads, registers) __launch_bounds__(threads, resident_blocks(threads, registers))
#endif

// The compiler rejects more threads than a multiprocessor of its target holds.
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
inline constexpr int kResidentThreads = 2048;
#else
inline constexpr int kResidentThreads = 1024;
#endif

constexpr int resident_blocks(int threads, int registers) {
  constexpr int kRegisterFile = 65536;
  return (kRegisterFile / registers < kResidentThreads ? kRegisterFile / registers : kResidentThreads) / threads;
}

constexpr int teams_per_block(int threads) { return threads < kLeastBlockSize ? kLeastBlockSize / threads : 1; }

template <class Kernel, int kThreads, int kTeams>
__global__ void HITWEAVE_TEAM_BOUNDS(kThreads* kTeams, registers_of<Kernel>())
    run_teams(HITWEAVE_CONSTANT Kernel kernel, int groups) {
  __shared__ typename Kernel::Shared shared[kTeams];
  if constexpr (kThreads > 32) {
    __shared__ typename Block<kThreads>::Board board;
    kernel(SimtTeam<Block<kThreads>>{{board}}, shared[0], static_cast<int>(blockIdx.x));
  } else {
    const unsigned team = threadIdx.x / static_cast<unsigned>(Warp<kThreads>::size());
    const int group = static_cast<int>(blockIdx.x * kTeams + team);
    if (group < groups) kernel(SimtTeam<Warp<kThreads>>{}, shared[team], group);
  }
}

template <class Kernel>
__global__ void __launch_bounds__(kLeastBlockSize) run_lanes(HITWEAVE_CONSTANT Kernel kernel, const int* count) {
  const int first = static_cast<int>(blockIdx.x * kLeastBlockSize + threadIdx.x);
  for (int item = first; item < *count; item += static_cast<int>(gridDim.x * kLeastBlockSize)) kernel(item, true);
}

template <class Kernel>
void start_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  const GpuStream& native = *static_cast<GpuStream*>(queue.native());
  constexpr int kThreads = kTeamsMayBeWide ? threads_of<Kernel>() : 32;
  constexpr int kTeams = teams_per_block(kThreads);
  const int threads = kThreads * kTeams * native.warp_size / 32;
  run_teams<Kernel, kThreads, kTeams><<<(groups - 1) / kTeams + 1, threads, 0, native.stream>>>(kernel, groups);
  require(HITWEAVE_GPU(GetLastError)(), Kernel::kName);
}

template <class Kernel>
void start_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int limit) {
  const GpuStream& native = *static_cast<GpuStream*>(queue.native());
  const int blocks = limit < kMostLaneBlocks * kLeastBlockSize ? (limit - 1) / kLeastBlockSize + 1 : kMostLaneBlocks;
  run_lanes<<<blocks, kLeastBlockSize, 0, native.stream>>>(kernel, count);
  require(HITWEAVE_GPU(GetLastError)(), Kernel::kName);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
