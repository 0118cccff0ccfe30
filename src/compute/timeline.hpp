#pragma once

#include <tbb/task_arena.h>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "compute/algorithm.hpp"
#include "compute/portion.hpp"
#include "compute/stream_clock.hpp"

namespace hitweave::compute {

/// Cuts a stream that arrives in pieces into overlapping portions. Each has all the hits that can bear on what it
/// owns, so the result does not depend on the cuts. Only the hits around the joint of two pieces are copied.
/// Where the clock restarts, an epoch ends. No portion has hits of two epochs.
class Timeline {
 public:
  Timeline(StreamRules rules, Memory memory, tbb::task_arena& readers)
      : rules_(rules), memory_(std::move(memory)), clock_(rules.window_ns, readers) {}

  struct Sizes {
    std::size_t wanted_hits, most_hits;  ///< of a portion
  };

  /// Takes the next piece, which must last until `advance`.
  void add(std::span<const ColumnView> piece, bool ends);

  /// The portions that this piece completes, or all that are left if the epoch ends. Another call replaces them.
  std::span<const Portion> cut(Sizes sizes);

  /// If the clock restarts within the hits at hand, moves on to those after it and returns the row of the first.
  /// They are then to be cut in their turn.
  std::optional<std::int64_t> begin_next_epoch();

  /// Keeps what later portions need of the piece that was cut. A stream that has ended needs `reset` instead.
  void advance();

  void reset();

 private:
  void read_clock();

  template <class T>
  [[nodiscard]] StreamColumn<T> column_at(std::size_t index) const;

  /// The tiles that a portion needs, from the bounds of those that it owns. The last may not be known yet.
  [[nodiscard]] std::size_t first_needed(std::size_t first_own) const;
  [[nodiscard]] std::optional<std::size_t> last_needed(std::size_t last_own) const;

  [[nodiscard]] std::size_t end_of_next_portion(Sizes sizes) const;
  void add_portion(std::size_t last_own);
  void keep_up_to(std::size_t row);
  void drop_kept_before(std::size_t row);

  StreamRules rules_;
  Memory memory_;
  StreamClock clock_;

  // Rows and tiles count from the start of the epoch.
  std::int64_t rows_before_epoch_ = 0;
  std::size_t first_tile_ = 0;  // of the kept hits
  std::size_t next_own_ = 0, own_before_piece_ = 0;
  Table kept_;
  std::vector<ColumnView> kept_views_;

  std::vector<ColumnView> piece_;
  std::size_t piece_first_row_ = 0;
  std::size_t rows_at_hand_ = 0;
  std::size_t rows_ = 0;  // of those, in this epoch
  bool stream_ends_ = false, ends_ = false;
  std::vector<Portion> portions_;
};

}  // namespace hitweave::compute
