#pragma once

#include <cstdint>
#include <span>

#include "hitweave/reconstructor.hpp"

/// Particle-flow clustering of CMS's hadron calorimeter. docs/pf.md describes the settings and the result's columns.
namespace hitweave::pf {

/// The rechits of many events, in any order within each. Event i has those from `event_offsets[i]` up to
/// `event_offsets[i + 1]`.
struct Rechits {
  std::span<const std::uint32_t> event_offsets;
  std::span<const std::int32_t> detid;
  std::span<const float> energy_gev;
  std::span<const float> time_ns = {};  ///< may be empty
};

/// The time of a cluster none of whose cells has one. In the input, this or anything below marks a missing time.
inline constexpr float kNoTimeNs = -999;

Conditions default_conditions();

class Reconstructor : public hitweave::Reconstructor {
 public:
  explicit Reconstructor(const Conditions& conditions, const Options& options = {});

  /// The tables `events`, `clusters` and `fractions`, valid until the next call.
  const Tables& run(const Rechits& rechits);
  using hitweave::Reconstructor::run;
};

}  // namespace hitweave::pf
