#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/executor.hpp"
#include "compute/timeline.hpp"
#include "core/detector.hpp"

namespace hitweave {

/// A stream of hits on its way through an executor: `Reconstructor::push` and `finish`.
class HitStream {
 public:
  HitStream(const StreamSpec& spec, compute::Executor& executor, const compute::StreamRules& rules, Memory memory,
            int threads)
      : spec_(spec), executor_(executor), helpers_(threads), timeline_(rules, std::move(memory), helpers_) {}

  const Tables& push(std::span<const ColumnView> hits) { return run(hits, false); }
  const Tables& finish() { return run({}, true); }

  [[nodiscard]] bool is_open() const { return is_open_; }

  /// A stream from its first hit to its last.
  const Tables& run_whole(std::span<const ColumnView> hits);
  std::span<const compute::Portion> cut_whole(std::span<const ColumnView> hits);

 private:
  void add(std::span<const ColumnView> hits, bool ends);
  std::span<const compute::Portion> cut();
  const Tables& run(std::span<const ColumnView> hits, bool ends);
  void number_groups(std::span<std::int64_t> begins);
  void restart();

  const StreamSpec& spec_;
  compute::Executor& executor_;
  tbb::task_arena helpers_;  // for what the host does before and after a piece, while a GPU waits
  compute::Timeline timeline_;
  std::vector<ColumnView> columns_;
  std::int64_t last_group_ = -1;
  bool is_open_ = false;
};

}  // namespace hitweave
