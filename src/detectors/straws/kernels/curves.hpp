#pragma once

#include "detectors/straws/events.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

/// Constant beyond its ends.
template <int kPoints, class F>
HITWEAVE_FN F evaluate(const SampledCurve<kPoints>& curve, F at) {
  const F place = clamp((at - curve.first) * curve.per_unit, 0.0F, to_float(kPoints));
  const auto below = min(truncate(place), kPoints - 1);
  return look_up(curve.value, kPoints, below) + look_up(curve.rise, kPoints, below) * (place - to_float(below));
}

/// The radius of a drift time, or a negative number if no drift takes that long.
HITWEAVE_FN float radius_after(const SampledCurve<kDriftSteps>& curve, float time) {
  constexpr float kEarlyOrLate = 0.1F;  // of the longest drift, for the time resolution
  const float margin = kEarlyOrLate * (curve.last - curve.first);
  return time >= curve.first - margin && time <= curve.last + margin ? abs(evaluate(curve, time)) : -1.0F;
}

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
