#pragma once

#include <cstdint>

#include "hitweave/kernel/check/fibers.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/simt_team.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kMostTeamsAtOnce = 7;

struct FiberGroup {
  compute::Fibers* fibers;
  int own_rank;

  [[nodiscard]] int rank() const { return own_rank; }
  [[nodiscard]] int size() const { return fibers->width(); }
  void sync() const { fibers->barrier(); }

  template <class Combine>
  [[nodiscard]] std::uint32_t fold(std::uint32_t word, int members, std::uint32_t start, Combine combine) const {
    const std::uint32_t* words = fibers->exchange(own_rank, word);
    for (int member = 0; member < members; ++member) start = combine(start, words[member]);
    return start;
  }
  static std::uint32_t add(std::uint32_t a, std::uint32_t b) { return a + b; }

  [[nodiscard]] std::uint32_t total(std::uint32_t word) const { return fold(word, size(), 0, add); }
  [[nodiscard]] std::uint32_t maximum(std::uint32_t word) const {
    return fold(word, size(), word, [](auto a, auto b) { return a > b ? a : b; });
  }
  [[nodiscard]] std::uint32_t minimum(std::uint32_t word) const {
    return fold(word, size(), word, [](auto a, auto b) { return a < b ? a : b; });
  }
  int sum_before(int term, int& all) const {
    all = static_cast<int>(total(term));
    return static_cast<int>(fold(term, own_rank, 0, add));
  }
  int count_before(bool vote, int& all) const { return sum_before(vote ? 1 : 0, all); }
  template <class Word>
  [[nodiscard]] Word broadcast(Word word, int owner) const {
    return __builtin_bit_cast(Word, fibers->exchange(own_rank, __builtin_bit_cast(std::uint32_t, word))[owner]);
  }
};

template <class Kernel>
void start_teams(compute::Queue& queue, const Kernel& kernel, int groups) {
  struct Job {
    compute::Fibers* fibers;
    const Kernel* kernel;
    int group;
    typename Kernel::Shared shared;
  };
  Job job{static_cast<compute::Fibers*>(queue.native()), &kernel, 0, {}};
  const int* order = job.fibers->shuffled(groups);
  for (int i = 0; i < groups; ++i) {
    job.group = order[i];
    compute::Fibers::poison(&job.shared, sizeof job.shared);
    job.fibers->run(
        [](void* context, int rank) {
          Job& own = *static_cast<Job*>(context);
          (*own.kernel)(SimtTeam<FiberGroup>{{own.fibers, rank}}, own.shared, own.group);
        },
        &job);
  }
}

template <class Kernel>
void start_lanes(compute::Queue& queue, const Kernel& kernel, const int* count, int /*limit*/) {
  const int* order = static_cast<compute::Fibers*>(queue.native())->shuffled(*count);
  for (int i = 0; i < *count; ++i) kernel(order[i], true);
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
