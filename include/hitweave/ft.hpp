#pragma once

#include <cstdint>
#include <span>

#include "hitweave/reconstructor.hpp"

/// PANDA's Forward Tracker. docs/ft.md describes the method, the settings and the result's columns.
namespace hitweave::ft {

/// The hits of many events: event i has the rows from `event_offsets[i]` up to `event_offsets[i + 1]`.
struct Hits {
  std::span<const std::uint32_t> event_offsets;
  std::span<const std::int32_t> straw;  ///< PandaRoot's tube ids, or those of the geometry table
  std::span<const float> radius_cm;
  std::span<const float> drift_time_ns = {};  ///< used where `radius_cm` is empty
};

Conditions default_conditions();

class Reconstructor : public hitweave::Reconstructor {
 public:
  explicit Reconstructor(const Conditions& conditions, const Options& options = {});

  /// The tables `events`, `tracks` and `track_hits`, valid until the next call.
  const Tables& run(const Hits& hits);
  using hitweave::Reconstructor::run;
};

}  // namespace hitweave::ft
