#pragma once

// When both trackers run on a stream, the search first tries the t0 of the collisions that are known so far.

#include "detectors/straws/kernels/known_times.hpp"
#include "detectors/stt/kernels/surroundings.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// A track's drift begins later than the ticks allow for, by its flight along the beam and below the speed of light.
inline constexpr float kUsualDelayNs = 1.5F;
inline constexpr float kDelaySigmaNs = 2.5F;
inline constexpr float kKnownT0Weight = 1 / (kDelaySigmaNs * kDelaySigmaNs);

HITWEAVE_FN bool knows_times(const Workspace& work) { return work.known.count != nullptr; }

HITWEAVE_FN straws::KnownTimes known_times(const Workspace& work, Pivot pivot) {
  return {work, work.known, pivot.bunch, BunchIndex(work, pivot.bunch).rows[pivot.entry]};
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
