#pragma once

#include "hitweave/kernel/gpu/grid.hpp"
#include "hitweave/kernel/queue.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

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

template <class Kernel, int kThreads, int kTeams>
__global__ void HITWEAVE_TEAM_BOUNDS(kThreads* kTeams, registers_of<Kernel>())
    run_teams(HITWEAVE_CONSTANT Kernel kernel, int groups) {
  run_block_of_teams<kThreads, kTeams>(kernel, groups);
}

template <class Kernel>
__global__ void __launch_bounds__(kLeastBlockSize) run_lanes(HITWEAVE_CONSTANT Kernel kernel, const int* count) {
  run_block_of_lanes(kernel, count);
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
  run_lanes<<<blocks_of_lanes(limit), kLeastBlockSize, 0, native.stream>>>(kernel, count);
  require(HITWEAVE_GPU(GetLastError)(), Kernel::kName);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
