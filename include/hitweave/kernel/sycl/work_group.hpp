#pragma once

#include <cstdint>
#include <sycl/sycl.hpp>

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kTeamSize = 32;

/// A SYCL work-group, as the group under a team.
struct WorkGroup {
  sycl::nd_item<1> item;

  /// Where the work-group is known to be one sub-group, that is the same threads with cheaper algorithms.
  [[nodiscard]] HITWEAVE_FN auto group() const {
#if defined(__CUDA_ARCH__)
    return item.get_sub_group();
#else
    return item.get_group();
#endif
  }

  [[nodiscard]] HITWEAVE_FN int rank() const { return static_cast<int>(item.get_local_id(0)); }
  [[nodiscard]] HITWEAVE_FN static constexpr int size() { return kTeamSize; }
  HITWEAVE_FN void sync() const { sycl::group_barrier(group()); }

  template <class Word>
  [[nodiscard]] HITWEAVE_FN Word broadcast(Word word, int owner) const {
    return sycl::group_broadcast(group(), word, static_cast<std::uint32_t>(owner));
  }
  [[nodiscard]] HITWEAVE_FN std::uint32_t total(std::uint32_t word) const {
    return sycl::reduce_over_group(group(), word, sycl::plus<std::uint32_t>());
  }
  [[nodiscard]] HITWEAVE_FN std::uint32_t maximum(std::uint32_t word) const {
    return sycl::reduce_over_group(group(), word, sycl::maximum<std::uint32_t>());
  }
  [[nodiscard]] HITWEAVE_FN std::uint32_t minimum(std::uint32_t word) const {
    return sycl::reduce_over_group(group(), word, sycl::minimum<std::uint32_t>());
  }
  HITWEAVE_FN int sum_before(int term, int& all) const {
    const int sum = sycl::inclusive_scan_over_group(group(), term, sycl::plus<int>());
    all = broadcast(sum, kTeamSize - 1);
    return sum - term;
  }
  HITWEAVE_FN int count_before(bool vote, int& all) const {
    const std::uint32_t votes = total((vote ? 1U : 0U) << rank());
    all = count_bits(votes);
    return count_bits(votes & ((1U << rank()) - 1));
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
