#pragma once

#include <tbb/task_arena.h>

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "hitweave/kernel/stream_place.hpp"
#include "io/compact_stream.hpp"

namespace hitweave::io {

/// A column of a stream, as far as it is at hand: rows that were kept, and then those of the newest batch.
template <class T>
struct StreamColumn {
  const T *kept, *batch;
  std::size_t first_kept, first_of_batch;

  T operator[](std::size_t row) const {
    return row >= first_of_batch ? batch[row - first_of_batch] : kept[row - first_kept];
  }
};

/// A stream has the first two columns, or as a compact one the other two.
struct Stamps {
  StreamColumn<std::int32_t> channel;
  StreamColumn<double> time;
  StreamColumn<std::uint16_t> short_channel;
  StreamColumn<std::uint32_t> counter;
  double counter_ns;  ///< 0 unless it is compact
  std::size_t rows;   ///< of the stream so far

  [[nodiscard]] int channel_at(std::size_t row) const { return counter_ns > 0 ? short_channel[row] : channel[row]; }
  [[nodiscard]] double time_at(std::size_t row, double near_ns) const {
    return counter_ns > 0 ? unwrapped_ns(counter[row], counter_ns, near_ns) : time[row];
  }
};

/// Gives each tile of a stream its clock (see stream_place.hpp) from a few of its time stamps. Where the stamps jump,
/// the next tiles tell a burst of bad ones, which the clock ignores, from a gap in the beam and from a clock that
/// restarts. None of these decisions depends on how the stream is cut into batches.
class StreamClock {
 public:
  StreamClock(double window_ns, std::pmr::memory_resource& memory, tbb::task_arena& readers)
      : window_(window_ns), readers_(readers), clocks_(1, compute::kEarliestClock, &memory), readings_(&memory) {}

  /// Settles as many clocks as the stamps allow. If the clock restarts, the stream ends for now at the returned row.
  /// Stamps that are too coarse for drift times are an `InputError`.
  std::optional<std::size_t> read(const Stamps& stamps, bool ends);

  [[nodiscard]] const double& operator[](std::size_t tile) const { return clocks_[tile - first_tile_]; }

  /// The tiles before this one have a clock.
  [[nodiscard]] std::size_t end() const { return first_tile_ + clocks_.size(); }

  /// The clocks from the first tile that is not forgotten.
  [[nodiscard]] std::span<const double> known() const { return clocks_; }

  void forget_before(std::size_t tile);
  void reset();

  /// Tells how often a compact stream's counter has wrapped before the first stamps.
  void begin_near(double time_ns) { start_ns_ = time_ns; }

 private:
  void take_readings(const Stamps& stamps, std::size_t last_tile);
  std::optional<std::size_t> settle(const Stamps& stamps, bool has_all_readings);
  [[nodiscard]] std::optional<double> lowest_ahead(std::span<const double> readings) const;
  [[nodiscard]] bool drops_back(std::span<const double> readings) const;
  [[nodiscard]] double clock_within_burst(const Stamps& stamps, std::span<const double> readings) const;
  [[nodiscard]] bool counts_anew(std::span<const double> readings, bool stream_ends) const;
  std::optional<std::size_t> row_of_restart(const Stamps& stamps);
  void close(const Stamps& stamps, std::size_t rows);

  double window_;
  tbb::task_arena& readers_;
  std::size_t first_tile_ = 0;
  std::pmr::vector<double> clocks_;
  std::pmr::vector<double> readings_;  // the time at the end of each tile
  double start_ns_ = compute::kEarliestClock;
  bool is_other_block_ = false;
};

}  // namespace hitweave::io
