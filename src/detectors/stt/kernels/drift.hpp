#pragma once

#include "detectors/straws/kernels/check_hits.hpp"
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

template <class Number>
HITWEAVE_FN Number worth_of(const DriftCurve& curve, Number radius) {
  constexpr float kBeyondWallCm = 0.015F;  // as far as the resolution reaches
  return clamp((curve.wall_cm + kBeyondWallCm - radius) * (1 / kBeyondWallCm), 0.0F, 1.0F) *
         fused(curve.worth_per_cm, radius, curve.worth_at_wire);
}

using straws::is_stream;

HITWEAVE_FN float hit_gate(const Workspace& work) {
  return is_stream(work) ? work.model->cuts.stream_hit_gate : work.model->cuts.hit_gate;
}

HITWEAVE_FN const DriftCurve& drift_curve(const Workspace& work) {
  return is_stream(work) ? work.model->drift : work.model->straight_drift;
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
