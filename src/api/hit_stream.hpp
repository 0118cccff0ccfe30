#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "api/time_origin.hpp"
#include "compute/executor.hpp"
#include "compute/timeline.hpp"
#include "core/detector.hpp"

namespace hitweave {

/// A stream of hits on its way through an executor: `Reconstructor::push` and `finish`.
class HitStream {
 public:
  HitStream(const StreamSpec& spec, compute::Executor& executor, const compute::StreamRules& rules,
            const Memory& memory)
      : spec_(spec), executor_(executor), timeline_(rules, memory, executor.host_threads()), origin_(memory) {}

  const Tables& push(std::span<const ColumnView> hits) { return run(hits, false); }
  const Tables& finish() { return run({}, true); }

  [[nodiscard]] bool is_open() const { return is_open_; }

  /// Of the open stream, or else of the last one.
  [[nodiscard]] const StreamTiming& timing() const { return timing_; }

  /// A stream from its first hit to its last.
  const Tables& run_whole(std::span<const ColumnView> hits);
  std::span<const compute::Portion> cut_whole(std::span<const ColumnView> hits);

 private:
  void add(std::span<const ColumnView> hits, bool ends);
  std::span<const compute::Portion> cut();
  const Tables& run(std::span<const ColumnView> hits, bool ends);
  Tables& run_epochs();
  void number_groups(std::span<std::int64_t> begins);
  void reset();

  const StreamSpec& spec_;
  compute::Executor& executor_;
  compute::Timeline timeline_;
  TimeOrigin origin_;
  StreamTiming timing_;
  std::vector<ColumnView> columns_;
  std::int64_t last_group_ = -1;
  bool is_open_ = false;
};

}  // namespace hitweave
