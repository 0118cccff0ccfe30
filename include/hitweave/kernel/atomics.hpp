#pragma once

// Integer atomics. They order nothing but their own word. Those that return a value return the one before.

#include <cstdint>

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

#if defined(HITWEAVE_TARGET_CUDA) || defined(HITWEAVE_TARGET_HIP)

HITWEAVE_FN int atomic_add(int& total, int term) { return atomicAdd(&total, term); }
HITWEAVE_FN void atomic_or(std::uint32_t& bits, std::uint32_t more) { atomicOr(&bits, more); }
HITWEAVE_FN void atomic_min(std::uint32_t& least, std::uint32_t value) { atomicMin(&least, value); }
HITWEAVE_FN void atomic_min(int& least, int value) { atomicMin(&least, value); }
HITWEAVE_FN int compare_and_swap(int& word, int expected, int value) { return atomicCAS(&word, expected, value); }
HITWEAVE_FN void atomic_max(std::uint64_t& most, std::uint64_t value) {
  atomicMax(reinterpret_cast<unsigned long long*>(&most), value);
}

#elif defined(HITWEAVE_TARGET_SYCL)

template <class Word>
using Atomic = sycl::atomic_ref<Word, sycl::memory_order::relaxed, sycl::memory_scope::device>;

HITWEAVE_FN int atomic_add(int& total, int term) { return Atomic<int>(total).fetch_add(term); }
HITWEAVE_FN void atomic_or(std::uint32_t& bits, std::uint32_t more) { Atomic<std::uint32_t>(bits).fetch_or(more); }
HITWEAVE_FN void atomic_min(std::uint32_t& least, std::uint32_t value) {
  Atomic<std::uint32_t>(least).fetch_min(value);
}
// On AdaptiveCpp's host device fetch_min returns the new value, so no minimum here returns one.
HITWEAVE_FN void atomic_min(int& least, int value) { Atomic<int>(least).fetch_min(value); }
HITWEAVE_FN int compare_and_swap(int& word, int expected, int value) {
  Atomic<int>(word).compare_exchange_strong(expected, value);
  return expected;
}
HITWEAVE_FN void atomic_max(std::uint64_t& most, std::uint64_t value) { Atomic<std::uint64_t>(most).fetch_max(value); }

#else

/// For words that teams on several host threads use at once; see `SharedAmongThreads`.
namespace among_threads {

HITWEAVE_FN int atomic_add(int& total, int term) { return __atomic_fetch_add(&total, term, __ATOMIC_RELAXED); }
HITWEAVE_FN void atomic_or(std::uint32_t& bits, std::uint32_t more) {
  __atomic_fetch_or(&bits, more, __ATOMIC_RELAXED);
}
HITWEAVE_FN int compare_and_swap(int& word, int expected, int value) {
  __atomic_compare_exchange_n(&word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
template <class Word, class Beats>
HITWEAVE_FN void replace_if(Word& word, Word value, Beats beats) {
  Word seen = __atomic_load_n(&word, __ATOMIC_RELAXED);
  while (beats(seen) && !__atomic_compare_exchange_n(&word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}
HITWEAVE_FN void atomic_min(std::uint32_t& least, std::uint32_t value) {
  replace_if(least, value, [&](std::uint32_t seen) { return value < seen; });
}
HITWEAVE_FN void atomic_min(int& least, int value) {
  replace_if(least, value, [&](int seen) { return value < seen; });
}
HITWEAVE_FN void atomic_max(std::uint64_t& most, std::uint64_t value) {
  replace_if(most, value, [&](std::uint64_t seen) { return value > seen; });
}

}  // namespace among_threads

#if defined(HITWEAVE_TARGET_ALPAKA_CPU)

// The TBB accelerator always runs teams side by side.
using namespace among_threads;

#else

// One thread runs a team, and as a rule all teams of a slice. Fibers give way only at barriers. So plain arithmetic is
// atomic.
HITWEAVE_FN int atomic_add(int& total, int term) {
  total += term;
  return total - term;
}
HITWEAVE_FN void atomic_or(std::uint32_t& bits, std::uint32_t more) { bits |= more; }
HITWEAVE_FN void atomic_min(std::uint32_t& least, std::uint32_t value) { least = value < least ? value : least; }
HITWEAVE_FN void atomic_min(int& least, int value) { least = value < least ? value : least; }
HITWEAVE_FN int compare_and_swap(int& word, int expected, int value) {
  const int before = word;
  word = before == expected ? value : before;
  return before;
}
HITWEAVE_FN void atomic_max(std::uint64_t& most, std::uint64_t value) { most = value > most ? value : most; }

#endif
#endif

#if defined(HITWEAVE_TARGET_CUDA) || defined(HITWEAVE_TARGET_HIP) || defined(HITWEAVE_TARGET_SYCL)
namespace among_threads = HITWEAVE_TARGET_NAMESPACE;
#endif

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
