#pragma once

#include <cstdint>

#include "hitweave/kernel/gpu/warp.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// A CUDA block of several warps, as the group under a team. Each warp has its say, and then hears all the others.
/// `Own` is a parameter so that HIP, which uses no blocks, does not look into it.
template <int kThreads, class Own = Warp<32>>
struct Block {
  static constexpr int kWarps = kThreads / 32;

  /// Its two halves take turns, so that a warp may speak again while another still listens.
  using Board = std::uint32_t[2][kWarps];
  Board& board;
  mutable int turn = 0;

  HITWEAVE_FN static int rank() { return static_cast<int>(threadIdx.x); }
  HITWEAVE_FN static constexpr int size() { return kThreads; }
  HITWEAVE_FN static void sync() { __syncthreads(); }

  HITWEAVE_FN std::uint32_t total(std::uint32_t word) const { return Own::total(hear(Own::total(word))); }
  HITWEAVE_FN std::uint32_t maximum(std::uint32_t word) const { return Own::maximum(hear(Own::maximum(word))); }
  HITWEAVE_FN std::uint32_t minimum(std::uint32_t word) const { return ~maximum(~word); }
  HITWEAVE_FN float broadcast(float value, int owner) const {
    return float_of(total(rank() == owner ? bits_of(value) : 0));
  }

  HITWEAVE_FN int sum_before(int term, int& all) const {
    const int within = Own::sum_before(term, all);
    return within + in_earlier_warps(all);
  }
  HITWEAVE_FN int count_before(bool vote, int& all) const {
    const int within = Own::count_before(vote, all);
    return within + in_earlier_warps(all);
  }

  HITWEAVE_FN static int take_slot(int* next, int bucket) {
    int slot = 0;
    for (int which = 0; which < kWarps; ++which) {
      if (which == warp()) slot = Own::take_slot(next, bucket);
      sync();
    }
    return slot;
  }

 private:
  HITWEAVE_FN static int warp() { return static_cast<int>(threadIdx.x / 32); }

  /// Thread i of every warp gets the word of warp i, or 0.
  HITWEAVE_FN std::uint32_t hear(std::uint32_t word) const {
    turn ^= 1;
    if (Own::rank() == 0) board[turn][warp()] = word;
    sync();
    return Own::rank() < kWarps ? board[turn][Own::rank()] : 0;
  }

  /// `sum` is the warp's, and becomes the block's.
  HITWEAVE_FN int in_earlier_warps(int& sum) const {
    const std::uint32_t heard = hear(sum);
    sum = static_cast<int>(Own::total(heard));
    return static_cast<int>(Own::total(Own::rank() < warp() ? heard : 0));
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
