#include "compute/memory_budget.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hitweave::compute {
namespace {

/// Kernels index their buffers with 32 bits.
constexpr std::size_t kMaxSliceHits = 1 << 25;
constexpr std::size_t kMaxStretchHits = 1 << 23;

/// Nothing overlaps the first upload and the last download, so slices shrink to this towards both ends of a batch.
constexpr std::size_t kHitsAtEnds = 1 << 20;

/// An arena that grows holds its old block and the overflow at once, then the new block with slack.
constexpr std::size_t kGrowth = 2;

std::size_t bytes_of(const Footprint& footprint, std::size_t events, std::size_t hits) {
  return footprint.per_slice + footprint.per_event * events + footprint.per_hit * hits;
}

}  // namespace

void MemoryBudget::cut(const Batch& batch, const Footprint& footprint, std::size_t wanted_hits,
                       std::vector<Portion>& portions) const {
  const std::span<const std::uint32_t> offsets = batch.event_offsets;
  const std::size_t events = offsets.empty() ? 0 : offsets.size() - 1;
  const std::size_t share = std::min(room_ / workers_ / kGrowth, bytes_of(footprint, 0, wanted_hits));
  const auto fits = [&](std::size_t first, std::size_t last) {
    if (last > events) return false;
    const std::size_t hits = offsets[last] - offsets[first];
    const std::size_t from_ends =
        std::min(2 * std::size_t{offsets[first] - offsets[0]}, std::size_t{offsets[events] - offsets[last]});
    return hits <= std::max(from_ends, kHitsAtEnds) && bytes_of(footprint, last - first, hits) <= share;
  };
  portions.clear();
  for (std::size_t first = 0, last = 0; first < events; first = last) {
    last = first + 1;
    for (std::size_t step = events - last; step > 0; step /= 2) {
      while (fits(first, last + step)) last += step;
    }
    const std::size_t hits = offsets[last] - offsets[first];
    if (hits > kMaxSliceHits)
      throw InputError(fmt::format("an event has {} hits; the limit is {}", hits, kMaxSliceHits));
    portions.push_back({batch.columns, offsets[first], hits, offsets.subspan(first, last - first + 1)});
  }
}

Timeline::Sizes MemoryBudget::stream_sizes(const StreamRules& rules, std::size_t wanted_hits) const {
  const auto hits_in = [&](std::size_t bytes) {
    return (bytes - std::min(bytes, bytes_of(rules.footprint, 1, 0))) / rules.footprint.per_hit;
  };
  // Short slices are mostly overlap, so fewer run at once before they shrink further.
  const std::size_t least = std::min(rules.least_hits, hits_in(room_ / kGrowth) / 2);
  return {std::min(wanted_hits, std::max(hits_in(room_ / workers_ / kGrowth), least)),
          std::min(hits_in(cap_), kMaxStretchHits)};
}

MemoryBudget::Plan MemoryBudget::plan(std::span<const Portion> portions, const Footprint& footprint,
                                      std::size_t most_in_flight) const {
  std::size_t largest = 1;
  for (const Portion& portion : portions) {
    const std::size_t events = std::max<std::size_t>(portion.event_offsets.size(), 2) - 1;
    const std::size_t bytes = bytes_of(footprint, events, portion.n_hits);
    if (bytes > cap_) {
      throw Error(fmt::format("the memory cap of {} bytes is too low: an event of {} hits needs a cap of {}", cap_,
                              portion.n_hits, bytes));
    }
    largest = std::max(largest, bytes);
  }
  const std::size_t fitting = room_ / kGrowth / largest;
  const std::size_t in_flight = std::clamp<std::size_t>(fitting, 1, most_in_flight);
  return {in_flight, largest * std::min(in_flight, portions.size()), fitting == 0};
}

}  // namespace hitweave::compute
