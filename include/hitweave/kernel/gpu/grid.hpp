#pragma once

// How teams and lanes lie in a GPU's grid of blocks.

#include "hitweave/kernel/gpu/block.hpp"
#include "hitweave/kernel/gpu/runtime.hpp"
#include "hitweave/kernel/gpu/warp.hpp"
#include "hitweave/kernel/simt_team.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

// A multiprocessor holds twice as many warps as blocks, so a block has two at least.
inline constexpr int kLeastBlockSize = 64;

// The limit of a launch is often far above its count, and even idle blocks take time to start.
inline constexpr int kMostLaneBlocks = 4096;
inline constexpr int kMostTeamsAtOnce = 16384;

/// With this many registers fewer warps fit than blocks do, and a warp that is a block of its own waits for no other.
/// It must be above the default of `registers_of`, as light kernels would lose by having twice as many blocks.
inline constexpr int kRegistersOfLoneWarps = 72;

constexpr int teams_per_block(int threads, int registers) {
  const int block = registers >= kRegistersOfLoneWarps ? 32 : kLeastBlockSize;
  return threads < block ? block / threads : 1;
}

constexpr int blocks_of_lanes(int limit) {
  return limit < kMostLaneBlocks * kLeastBlockSize ? (limit - 1) / kLeastBlockSize + 1 : kMostLaneBlocks;
}

template <int kThreads, int kTeams, class Kernel>
HITWEAVE_FN void run_block_of_teams(const Kernel& kernel, int groups) {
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
HITWEAVE_FN void run_block_of_lanes(const Kernel& kernel, const int* count) {
  const int first = static_cast<int>(blockIdx.x * kLeastBlockSize + threadIdx.x);
  for (int item = first; item < *count; item += static_cast<int>(gridDim.x * kLeastBlockSize)) kernel(item, true);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
