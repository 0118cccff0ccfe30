#pragma once

// Cutting a batch into slices. Each device cuts the next one off to its own size.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "flow/footprint.hpp"

namespace hitweave::flow {

/// Consecutive hits on the host: whole events, or a part of a stream with all the hits that can affect the tracks that
/// it owns.
struct HitRange {
  std::span<const ColumnView> columns;
  std::size_t first_hit = 0, n_hits = 0;
  std::span<const std::uint32_t> event_offsets;
  std::optional<compute::StreamPlace> stream = {};
  std::shared_ptr<const void> owner = nullptr;  ///< of a stream's clocks, and of its hits if they are a copy

  [[nodiscard]] std::size_t n_events() const { return stream ? 1 : event_offsets.size() - 1; }
};

struct Cut {
  HitRange slice;
  std::optional<HitRange> rest;
};

/// With this many slices for each, a CPU's threads finish a batch at about the same time.
inline constexpr std::size_t kSlicesPerThread = 4;

/// A CPU's slice is small enough to stay in a core's cache, and large enough to fill the lanes of the fits. Many
/// threads would queue for the scheduler's lock with such slices. Theirs are longer, until few hits are left to share
/// among them.
std::size_t hits_of_host_slice(std::size_t batch_hits, std::size_t hits_left, std::size_t threads);

/// As many events as fit both limits, and at least one.
Cut cut_events(const HitRange& range, const Footprint& footprint, std::size_t most_hits, std::size_t most_bytes);

/// A slice that owns about `wanted_hits`. If none has `most_hits` or fewer in all, that is an `InputError`.
Cut cut_stream(const HitRange& range, const compute::StreamRules& rules, std::size_t wanted_hits,
               std::size_t most_hits);

/// The most hits that a slice of a stream may have under a cap on memory.
std::size_t most_stream_hits(const Footprint& footprint, std::size_t cap);

[[noreturn]] void refuse_long_slice(std::size_t most_hits, std::int64_t first_row);

/// The tiles of a stream whose hits can affect the tracks of a span of time. They count from the first clock, where a
/// bunch begins.
class Margins {
 public:
  /// `n_tiles` is given if no more will come.
  Margins(const compute::StreamRules& rules, std::span<const double> clocks, std::optional<std::size_t> n_tiles)
      : rules_(rules), clocks_(clocks), n_tiles_(n_tiles) {}

  [[nodiscard]] std::size_t first_needed(double from_ns) const;

  /// Nothing if that is not known yet.
  [[nodiscard]] std::optional<std::size_t> last_needed(double to_ns) const;

  /// The first tile whose clock is above `time_ns`; perhaps one that has not come yet.
  [[nodiscard]] std::size_t first_after(double time_ns) const;

 private:
  const compute::StreamRules& rules_;
  std::span<const double> clocks_;
  std::optional<std::size_t> n_tiles_;
};

/// The last value from `low` to `high` that passes, for a test that passes up to some point; `low` if none does.
template <class Test>
std::size_t last_passing(std::size_t low, std::size_t high, Test passes) {
  while (low < high) {
    const std::size_t middle = high - (high - low) / 2;
    if (passes(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace hitweave::flow
