#include "flow/slicer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hitweave::flow {
namespace {

using compute::kTileRows;
using compute::kTilesAhead;
using compute::tiles_in;

HitRange with_events(HitRange range, std::size_t first, std::size_t last) {
  range.first_hit = range.event_offsets[first];
  range.n_hits = range.event_offsets[last] - range.event_offsets[first];
  range.event_offsets = range.event_offsets.subspan(first, last - first + 1);
  return range;
}

/// Its tiles from `first` up to `last`, with `place` as it is in the whole range.
HitRange with_tiles(HitRange range, compute::StreamPlace place, std::size_t first, std::size_t last) {
  const std::size_t skipped = first * kTileRows;
  range.first_hit += skipped;
  range.n_hits = std::min(last * kTileRows, range.n_hits) - skipped;
  place.first_row += static_cast<std::int64_t>(skipped);
  place.first_own_tile -= static_cast<int>(first);
  place.last_own_tile -= static_cast<int>(first);
  place.clocks += first;
  range.stream = place;
  return range;
}

}  // namespace

std::size_t hits_of_host_slice(std::size_t batch_hits, std::size_t hits_left, std::size_t threads) {
  constexpr std::size_t kToFillLanes = 1 << 11, kInCache = 1 << 13, kLongest = 1 << 15;
  const std::size_t share = batch_hits / (kSlicesPerThread * threads);
  return std::clamp(std::min(share, hits_left / threads), std::clamp(share, kToFillLanes, kInCache),
                    std::clamp(kToFillLanes * threads, kInCache, kLongest));
}

Cut cut_events(const HitRange& range, const Footprint& footprint, std::size_t most_hits, std::size_t most_bytes) {
  const std::span<const std::uint32_t> offsets = range.event_offsets;
  const std::size_t most_events = std::min(range.n_events(), most_bytes / footprint.per_event + 1);
  const std::size_t events = last_passing(1, most_events, [&](std::size_t count) {
    const std::size_t hits = offsets[count] - offsets.front();
    return hits <= most_hits && footprint.bytes(count, hits) <= most_bytes;
  });
  Cut cut{with_events(range, 0, events), std::nullopt};
  if (cut.slice.n_hits > footprint.most_hits)
    throw InputError(fmt::format("an event has {} hits; the limit is {}", cut.slice.n_hits, footprint.most_hits));
  if (events < range.n_events()) cut.rest = with_events(range, events, range.n_events());
  return cut;
}

Cut cut_stream(const HitRange& range, const compute::StreamRules& rules, std::size_t wanted_hits,
               std::size_t most_hits) {
  const compute::StreamPlace place = range.stream.value_or(compute::StreamPlace{});
  const std::size_t tiles = tiles_in(range.n_hits);
  const Margins margins(rules, {place.clocks, compute::clocks_for(range.n_hits)}, tiles);
  const auto first_own = static_cast<std::size_t>(place.first_own_tile);
  const auto last_own = static_cast<std::size_t>(place.last_own_tile);
  const auto last_needed = [&](std::size_t own) {
    return own >= last_own ? tiles : margins.last_needed(place.clocks[own]).value_or(tiles);
  };

  // A slice that is nearly all overlap is avoided, as the first and as the last.
  const std::size_t margin = first_own;
  std::size_t wanted = first_own + std::max({tiles_in(wanted_hits), margin, std::size_t{1}});
  if (wanted + margin / 2 >= last_own) wanted = last_own;
  const auto fits = [&](std::size_t own) { return std::min(last_needed(own) * kTileRows, range.n_hits) <= most_hits; };
  const std::size_t end = last_passing(std::min(first_own + 1, wanted), wanted, fits);
  if (!fits(end)) refuse_long_slice(most_hits, place.first_row);
  if (end == last_own) return {range, std::nullopt};

  compute::StreamPlace front = place;
  compute::StreamPlace back = place;
  front.last_own_tile = back.first_own_tile = static_cast<int>(end);
  front.to_ns = back.from_ns = place.clocks[end];
  return {with_tiles(range, front, 0, last_needed(end)),
          with_tiles(range, back, margins.first_needed(back.from_ns), tiles)};
}

std::size_t most_stream_hits(const Footprint& footprint, std::size_t cap) {
  constexpr std::size_t kMostEver = 1 << 23;
  return std::min(footprint.hits_in(cap), kMostEver);
}

void refuse_long_slice(std::size_t most_hits, std::int64_t first_row) {
  throw InputError(
      fmt::format("over {} hits of the stream, from hit {} on, have to be held at once. Do the times advance, and are "
                  "they in ns? If so, the memory cap is too low.",
                  most_hits, first_row));
}

std::size_t Margins::first_after(double time_ns) const {
  return std::ranges::upper_bound(clocks_, time_ns) - clocks_.begin();
}

// The span is widened twice at each end: to the bunches with a hit within reach, and then by the overlap that those
// bunches need.
std::size_t Margins::first_needed(double from_ns) const {
  const auto bunch_from = [&](double time, std::size_t spare) {
    const std::size_t tile = std::max(first_after(time - rules_.window_ns - 1), kTilesAhead + spare);
    return (tile - kTilesAhead - spare) / rules_.bunch_tiles * rules_.bunch_tiles;
  };
  const std::size_t first = bunch_from(from_ns - rules_.reach_ns, 0);
  // Whether a hit is late depends on the tile before its own.
  return std::min(bunch_from(clocks_[first] - rules_.window_ns - rules_.overlap_ns, 1), first);
}

std::optional<std::size_t> Margins::last_needed(double to_ns) const {
  const auto bunch_to = [&](double time) -> std::optional<std::size_t> {
    const std::size_t bunches = (first_after(time + rules_.window_ns) + rules_.bunch_tiles - 1) / rules_.bunch_tiles;
    const std::size_t tile = std::max<std::size_t>(bunches, 1) * rules_.bunch_tiles;
    if (n_tiles_) return std::min(tile, *n_tiles_);
    return tile + kTilesAhead <= clocks_.size() ? std::optional(tile) : std::nullopt;
  };
  const std::optional<std::size_t> last = bunch_to(to_ns + rules_.reach_ns);
  return last ? bunch_to(clocks_[*last + kTilesAhead - 1] + rules_.window_ns + rules_.overlap_ns) : std::nullopt;
}

}  // namespace hitweave::flow
