#pragma once

#include <cstdint>

#include "compute/gpu/runtime.hpp"
#include "compute/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// An NVIDIA warp or an AMD wavefront, as the group under a team.
struct Warp {
#if defined(HITWEAVE_TARGET_HIP)
  HITWEAVE_FN static int size() { return warpSize; }
  HITWEAVE_FN static void sync() {
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    __builtin_amdgcn_wave_barrier();
  }
  template <class Word>
  HITWEAVE_FN static Word broadcast(Word word, int owner) {
    return __shfl(word, owner);
  }
  HITWEAVE_FN static int count_before(bool vote, int& all) {
    const unsigned long long votes = __ballot(vote);
    all = static_cast<int>(__popcll(votes));
    return static_cast<int>(__popcll(votes & ((1ULL << rank()) - 1)));
  }
#else
  static constexpr unsigned kEveryone = ~0U;
  HITWEAVE_FN static constexpr int size() { return 32; }
  HITWEAVE_FN static void sync() { __syncwarp(); }
  template <class Word>
  HITWEAVE_FN static Word broadcast(Word word, int owner) {
    return __shfl_sync(kEveryone, word, owner);
  }
  HITWEAVE_FN static int count_before(bool vote, int& all) {
    const unsigned votes = __ballot_sync(kEveryone, vote);
    all = __popc(votes);
    return __popc(votes & ((1U << rank()) - 1));
  }
#endif

  HITWEAVE_FN static int rank() { return static_cast<int>(threadIdx.x); }

  HITWEAVE_FN static int sum_before(int term) {
    int sum = term;
    for (int reach = 1; reach < size(); reach *= 2) {
      const int earlier = broadcast(sum, max(rank() - reach, 0));
      sum += rank() >= reach ? earlier : 0;
    }
    return sum - term;
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  HITWEAVE_FN static std::uint32_t total(std::uint32_t word) { return __reduce_add_sync(kEveryone, word); }
  HITWEAVE_FN static std::uint32_t maximum(std::uint32_t word) { return __reduce_max_sync(kEveryone, word); }
  HITWEAVE_FN static std::uint32_t minimum(std::uint32_t word) { return __reduce_min_sync(kEveryone, word); }
#else
  template <class Combine>
  HITWEAVE_FN static std::uint32_t fold(std::uint32_t word, Combine combine) {
    for (int reach = 1; reach < size(); reach *= 2) word = combine(word, broadcast(word, rank() ^ reach));
    return word;
  }
  HITWEAVE_FN static std::uint32_t total(std::uint32_t word) {
    return fold(word, [](auto a, auto b) { return a + b; });
  }
  HITWEAVE_FN static std::uint32_t maximum(std::uint32_t word) {
    return fold(word, [](auto a, auto b) { return a > b ? a : b; });
  }
  HITWEAVE_FN static std::uint32_t minimum(std::uint32_t word) {
    return fold(word, [](auto a, auto b) { return a < b ? a : b; });
  }
#endif
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
