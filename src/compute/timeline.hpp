#pragma once

#include <tbb/task_arena.h>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "compute/algorithm.hpp"
#include "compute/portion.hpp"

namespace hitweave::compute {

/// Cuts a stream that arrives in pieces into overlapping portions. Each has all the hits that can bear on what it
/// owns, so the result does not depend on the cuts. Only eight times of each tile are read on the host, and only
/// the hits around the joint of two pieces are copied.
class Timeline {
 public:
  Timeline(StreamRules rules, Memory memory, tbb::task_arena& readers)
      : rules_(rules), memory_(std::move(memory)), readers_(readers) {}

  struct Sizes {
    std::size_t wanted_hits, most_hits;  ///< of a portion
  };

  /// Takes the next piece, which must last until `advance`.
  void add(std::span<const ColumnView> piece, bool ends);

  /// The portions that this piece completes, or all that are left if the stream ends. Another call replaces them.
  std::span<const Portion> cut(Sizes sizes);

  /// Keeps what later portions need of the piece that was cut. A stream that has ended needs `restart` instead.
  void advance();

  void restart();

 private:
  void read_clocks();
  [[nodiscard]] double time_of(std::size_t row) const;
  [[nodiscard]] double time_at_end_of(std::size_t tile) const;
  [[nodiscard]] double clock(std::size_t tile) const { return clocks_[tile - first_tile_]; }

  /// The first tile whose clock is above `time`; perhaps one that has not come yet.
  [[nodiscard]] std::size_t first_after(double time) const;

  /// The tiles that a portion needs, from the bounds of those that it owns. The last may not be known yet.
  [[nodiscard]] std::size_t first_needed(std::size_t first_own) const;
  [[nodiscard]] std::optional<std::size_t> last_needed(std::size_t last_own) const;

  [[nodiscard]] std::size_t end_of_next_portion(Sizes sizes) const;
  void add_portion(std::size_t last_own);
  void keep_up_to(std::size_t row);

  StreamRules rules_;
  Memory memory_;
  tbb::task_arena& readers_;

  std::size_t first_tile_ = 0;  // of the kept hits and the clocks
  std::size_t next_own_ = 0, own_before_piece_ = 0;
  std::vector<double> clocks_{kEarliestClock};
  Table kept_;
  std::vector<ColumnView> kept_views_;

  std::span<const ColumnView> piece_;
  std::size_t piece_first_row_ = 0;
  std::size_t rows_ = 0;  // of the stream so far
  bool ends_ = false;
  std::vector<Portion> portions_;
};

}  // namespace hitweave::compute
