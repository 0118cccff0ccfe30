#pragma once

#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

template <class Number>
struct Drift {
  Number radius, speed;
};

template <class Number>
HITWEAVE_FN Drift<Number> drift_at(const DriftCurve& curve, Number time) {
  const auto step = truncate(clamp(time * curve.steps_per_ns, 0.0F, DriftCurve::kSteps - 1.0F));
  const Number speed = look_up(curve.cm_per_ns, DriftCurve::kSteps, step);
  return {fused(speed, time, look_up(curve.radius_at_zero, DriftCurve::kSteps, step)), speed};
}

HITWEAVE_FN bool is_stream(const Workspace& work) { return work.input.measure == Measure::stream_time; }

HITWEAVE_FN const DriftCurve& drift_curve(const Workspace& work) {
  return is_stream(work) ? work.model->drift : work.model->straight_drift;
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
