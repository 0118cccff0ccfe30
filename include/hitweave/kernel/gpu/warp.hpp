#pragma once

#include <cstdint>

#include "hitweave/kernel/gpu/runtime.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// `kThreads` neighbouring threads of an NVIDIA warp, or a whole AMD wavefront, as the group under a team.
template <int kThreads>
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
  HITWEAVE_FN static constexpr int size() { return kThreads; }
  HITWEAVE_FN static unsigned first_member() { return threadIdx.x % 32 / kThreads * kThreads; }
  HITWEAVE_FN static unsigned members() { return ~0U >> (32 - kThreads) << first_member(); }
  HITWEAVE_FN static unsigned earlier() { return (1U << threadIdx.x % 32) - 1; }
  HITWEAVE_FN static void sync() { __syncwarp(members()); }
  template <class Word>
  HITWEAVE_FN static Word broadcast(Word word, int owner) {
    return __shfl_sync(members(), word, owner, kThreads);
  }
  HITWEAVE_FN static int count_before(bool vote, int& all) {
    const unsigned votes = __ballot_sync(members(), vote) & members();
    all = __popc(votes);
    return __popc(votes & earlier());
  }
  HITWEAVE_FN static int take_slot(int* next, int bucket) {
    const unsigned alike = __match_any_sync(members(), bucket);
    const int before = __popc(alike & earlier());
    const int first = bucket >= 0 && before == 0 ? atomic_add(next[bucket], __popc(alike)) : 0;
    return broadcast(first, lowest_bit(alike)) + before;
  }
#endif

  HITWEAVE_FN static int rank() { return static_cast<int>(threadIdx.x % static_cast<unsigned>(size())); }

  HITWEAVE_FN static int sum_before(int term, int& all) {
    int sum = term;
    for (int reach = 1; reach < size(); reach *= 2) {
      const int earlier = broadcast(sum, max(rank() - reach, 0));
      sum += rank() >= reach ? earlier : 0;
    }
    all = broadcast(sum, size() - 1);
    return sum - term;
  }

  HITWEAVE_FN static std::uint32_t total(std::uint32_t word) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (kThreads == 32) return __reduce_add_sync(members(), word);
#endif
    return fold(word, [](auto a, auto b) { return a + b; });
  }
  HITWEAVE_FN static std::uint32_t maximum(std::uint32_t word) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (kThreads == 32) return __reduce_max_sync(members(), word);
#endif
    return fold(word, [](auto a, auto b) { return a > b ? a : b; });
  }
  HITWEAVE_FN static std::uint32_t minimum(std::uint32_t word) { return ~maximum(~word); }

 private:
  template <class Combine>
  HITWEAVE_FN static std::uint32_t fold(std::uint32_t word, Combine combine) {
    for (int reach = 1; reach < size(); reach *= 2) word = combine(word, broadcast(word, rank() ^ reach));
    return word;
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
