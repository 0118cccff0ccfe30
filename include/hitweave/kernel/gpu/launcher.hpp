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

/// Every kernel begins with this. If it was started early, it waits here for the end of the one before it; and then the
/// next may start. CUDA calls that a programmatic dependent launch.
HITWEAVE_FN void await_earlier_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

#if defined(HITWEAVE_TARGET_HIP)

template <class... Arguments>
void start_grid(void (*kernel)(Arguments...), int blocks, int threads, const GpuStream& native, const char* name,
                const Arguments&... arguments) {
  kernel<<<blocks, threads, 0, native.stream>>>(arguments...);
  require(hipGetLastError(), name);
}

#else

/// Whether the card runs code of this build in which `await_earlier_kernel` waits.
inline bool may_start_early(const CardTraits& card) {
  constexpr int kBuilt[]{__CUDA_ARCH_LIST__};
  for (const int built : kBuilt) {
    if (card.generation >= 9 && built == 100 * card.generation) return true;
  }
  return false;
}

/// A small grid starts early, which hides the pause between two kernels. A large one would hold too much of the card
/// while it waits.
template <class... Arguments>
void start_grid(void (*kernel)(Arguments...), int blocks, int threads, const GpuStream& native, const char* name,
                const Arguments&... arguments) {
  constexpr int kMostWaitingThreads = 1 << 15;
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const bool is_early = blocks <= kMostWaitingThreads / threads && may_start_early(native.card);
  const cudaLaunchConfig_t launch{dim3(blocks), dim3(threads), 0, native.stream, &early, is_early ? 1U : 0U};
  require(cudaLaunchKernelEx(&launch, kernel, arguments...), name);
}

#endif

template <class Kernel, int kThreads, int kTeams>
__global__ void HITWEAVE_TEAM_BOUNDS(kThreads* kTeams, registers_of<Kernel>())
    run_teams(HITWEAVE_CONSTANT Kernel kernel, int groups) {
  await_earlier_kernel();
  run_block_of_teams<kThreads, kTeams>(kernel, groups);
}

template <class Kernel>
__global__ void __launch_bounds__(kLeastBlockSize) run_lanes(HITWEAVE_CONSTANT Kernel kernel, const int* count) {
  await_earlier_kernel();
  run_block_of_lanes(kernel, count);
}

template <class Kernel>
void start_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  const GpuStream& native = *static_cast<GpuStream*>(queue.native());
  constexpr int kThreads = kTeamsMayBeWide ? threads_of<Kernel>() : 32;
  constexpr int kTeams = teams_per_block(kThreads, kTeamsMayBeWide ? registers_of<Kernel>() : 0);
  const int threads = kThreads * kTeams * native.card.warp_size / 32;
  start_grid(run_teams<Kernel, kThreads, kTeams>, (groups - 1) / kTeams + 1, threads, native, Kernel::kName, kernel,
             groups);
}

template <class Kernel>
void start_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int limit) {
  const GpuStream& native = *static_cast<GpuStream*>(queue.native());
  start_grid(run_lanes<Kernel>, blocks_of_lanes(limit), kLeastBlockSize, native, Kernel::kName, kernel, count);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
