#include "flow/footprint.hpp"

#include <algorithm>

#include "compute/bound_slice.hpp"

namespace hitweave::flow {

Footprint footprint_of(const compute::Step& step, const compute::TableNames& needed,
                       std::span<const ColumnView> columns, bool is_stream) {
  constexpr std::size_t kManyHits = 1 << 20;
  constexpr std::size_t kManyEvents = 1 << 14;
  constexpr std::size_t kRounding = 64 << 10;  // of all buffers to their alignment
  compute::BoundSlice slice;
  const auto measure = [&](std::size_t events, std::size_t hits) {
    const auto place = is_stream ? std::optional(compute::StreamPlace{}) : std::nullopt;
    return slice.measure(step, {columns, 0, hits, is_stream ? 1 : events, nullptr, place}, needed);
  };
  const auto least = measure(1, 1);
  const auto with_events = measure(kManyEvents, 1);
  const auto with_hits = measure(1, kManyHits);

  // 2^31 values of four bytes, and for the hits half of that. Slices of 2^25 hits are sound in every step.
  constexpr std::size_t kLargestBuffer = std::size_t{1} << 33;
  constexpr std::size_t kSoundHits = 1 << 25;
  return {least.total() + kRounding, (with_events.total() - least.total()) / kManyEvents + 1,
          (with_hits.total() - least.total()) / kManyHits + 2,
          kLargestBuffer / (with_events.largest_buffer / kManyEvents + 8),
          std::max(kLargestBuffer / 2 / (with_hits.largest_buffer / kManyHits + 1), kSoundHits)};
}

}  // namespace hitweave::flow
