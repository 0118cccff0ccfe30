#pragma once

#include <tbb/task_arena.h>

#include <cstddef>
#include <span>
#include <vector>

#include "flow/slicer.hpp"
#include "io/stream_clock.hpp"

namespace hitweave::flow {

/// Turns a stream that arrives in batches into ranges that overlap. Each has all the hits that can affect the tracks
/// that it owns, so the result does not depend on the batches. Only the hits around the boundary between two batches
/// are copied. Where the clock restarts, or is known to have run on without hits, an epoch ends. No range has hits of
/// two epochs.
class Timeline {
 public:
  Timeline(compute::StreamRules rules, Memory memory, tbb::task_arena& readers)
      : rules_(rules), memory_(std::move(memory)), clock_(rules.window_ns, *memory_, readers) {}

  /// The ranges that the next batch completes; they may point into it. Its first column has the channels, and its last
  /// the times. The rows at which the clock restarts are added to `restarts`. To have to keep over `most_hits` is an
  /// `InputError`.
  std::vector<HitRange> add(std::span<const ColumnView> batch, bool ends, std::size_t most_hits,
                            std::vector<std::int64_t>& restarts);

  /// After `add`: no further hit comes before this time. If no kept hit can share a track with later ones, the epoch
  /// ends here.
  std::vector<HitRange> advance_to(double time_ns, std::size_t most_hits, std::vector<std::int64_t>& restarts);

 private:
  [[nodiscard]] io::Stamps stamps() const;
  void read_clock();

  template <class T>
  [[nodiscard]] io::StreamColumn<T> column_at(std::size_t index) const;

  [[nodiscard]] Margins margins() const;
  [[nodiscard]] std::size_t first_needed(std::size_t first_own) const;
  [[nodiscard]] std::size_t end_of_next_range(std::size_t most_hits) const;
  void add_range(std::size_t last_own, std::vector<HitRange>& ranges);
  void copy_rows(std::size_t first, std::size_t last, Table& to) const;
  void drop_kept_before(std::size_t row);
  void begin_next_epoch();
  void keep_the_rest();

  compute::StreamRules rules_;
  Memory memory_;
  io::StreamClock clock_;

  // Rows and tiles count from the start of the epoch.
  std::int64_t rows_before_epoch_ = 0;
  std::size_t first_tile_ = 0;  // of the kept hits
  std::size_t next_own_ = 0;
  Table kept_;

  std::vector<ColumnView> batch_;
  std::size_t batch_first_row_ = 0;
  std::size_t rows_at_hand_ = 0;
  std::size_t rows_ = 0;  // of those, in this epoch
  bool stream_ends_ = false, epoch_ends_ = false;
};

}  // namespace hitweave::flow
