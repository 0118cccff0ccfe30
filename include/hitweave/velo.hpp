#pragma once

#include <cstdint>
#include <span>

#include "hitweave/reconstructor.hpp"

/// LHCb's Vertex Locator. docs/velo.md describes the methods, the settings and the result's columns.
namespace hitweave::velo {

/// Raw events: event i has the words from `event_offsets[i]` up to `event_offsets[i + 1]`.
///
/// An event is laid out like Allen's .bin files: the number of banks n, then n + 1 byte offsets that count from the end
/// of that table, then the banks. A bank is one word of `source id | version << 16`, and its body as LHCb writes it.
/// A bank of Retina clusters has bit 24 set in that word too.
struct RawEvents {
  std::span<const std::uint32_t> event_offsets;
  std::span<const std::uint32_t> words;
};

/// The lit pixels of many events, in any order within each.
struct Pixels {
  std::span<const std::uint32_t> event_offsets;
  std::span<const std::int32_t> sensor, col, row;
};

/// The positions of clusters, in any order within each event.
struct Hits {
  std::span<const std::uint32_t> event_offsets;
  std::span<const std::int32_t> module;
  std::span<const float> x_mm, y_mm, z_mm;
};

Conditions default_conditions();

/// Raw events and pixels give the tables `events` and `clusters`. Hits give `events`, `tracks`, `track_hits` and
/// `vertices`. `Options::tables` chooses others. A result is valid until the next call.
class Reconstructor : public hitweave::Reconstructor {
 public:
  explicit Reconstructor(const Conditions& conditions = default_conditions(), const Options& options = {});

  const Tables& run(const RawEvents& events);
  const Tables& run(const Pixels& pixels);
  const Tables& run(const Hits& hits);
  using hitweave::Reconstructor::run;
};

}  // namespace hitweave::velo
