#pragma once

#include <cstdint>
#include <span>

#include "hitweave/reconstructor.hpp"

/// ALICE's time projection chamber. docs/tpc.md describes the settings and the result's columns.
namespace hitweave::tpc {

/// The clusters of many events, in any order within each. Event i has those from `event_offsets[i]` up to
/// `event_offsets[i + 1]`.
struct Hits {
  std::span<const std::uint32_t> event_offsets;
  std::span<const std::int32_t> sector;     ///< 0 to 17 at positive z, 18 to 35 at negative
  std::span<const std::int32_t> row;        ///< from the inside, through all chambers
  std::span<const float> x_cm, y_cm, z_cm;  ///< in the sector's frame
};

Conditions default_conditions();

class Reconstructor : public hitweave::Reconstructor {
 public:
  explicit Reconstructor(const Conditions& conditions, const Options& options = {});

  /// The tables `events`, `tracks` and `track_hits`, valid until the next call.
  const Tables& run(const Hits& hits);
  using hitweave::Reconstructor::run;
};

}  // namespace hitweave::tpc
