#pragma once

// The fit of a circle and t0 to drift times, for a track in each lane.

#include "detectors/stt/kernels/circle.hpp"
#include "detectors/stt/kernels/drift.hpp"
#include "detectors/stt/kernels/road_hits.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/least_squares.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

enum Parameter : std::uint8_t { kShift, kTurn, kBend, kT0, kZ, kDip };

/// 1 for a hit on the track, falling to 0 for one that misses it by the gate.
HITWEAVE_FN Floats closeness(Floats miss_in_gates) {
  return max(less_product(1.0F, miss_in_gates, miss_in_gates), 0.0F);
}
HITWEAVE_FN Floats closeness(Floats miss, Floats inverse_gate) { return closeness(miss * inverse_gate); }

/// The values that a fit falls back on where the hits measure little, and their weights.
struct Priors {
  Floats curvature, curvature_weight;
  Floats t0 = 0.0F, t0_weight = 0.0F;
};
inline constexpr float kUsualCurvature = 0.03F;  // per cm: a track of 0.2 GeV/c in 2 T

struct Tracks {
  Circles circle;
  Floats t0;
};

class Fitter {
 public:
  HITWEAVE_FN explicit Fitter(const Workspace& work)
      : curve(drift_curve(work)),
        t0_freedom(is_stream(work) ? 1.0F : 0.0F),
        hit_weight(1.0F / square(work.model->sigma)) {}

  /// A wire's distance from the track less its drift radius.
  [[nodiscard]] HITWEAVE_FN Floats miss(const Sight<Floats>& wire, Floats time, Floats t0) const {
    return abs(wire.distance) - drift_at(curve, time - t0).radius;
  }

  /// Adds the hits within the gate, each on its nearer side, with Tukey's weights.
  template <int kSize, int kRoom>
  HITWEAVE_FN void add_axial(math::LeastSquares<kSize, Floats>& fit, const RoadHits<kRoom>& hits, const Tracks& tracks,
                             Floats gate) const {
    const Floats inverse_gate = 1.0F / gate;
    for (int i = 0; i < hits.most; ++i) {
      const Sight<Floats> wire = hits.sight_of(i, tracks.circle);
      const Drift<Floats> drift = drift_at(curve, hits.time(i) - tracks.t0);
      const Floats side = copy_sign(Floats(1.0F), wire.distance);
      const Floats miss = less_product(wire.distance, side, drift.radius);
      const Floats weight = square(closeness(miss, inverse_gate));
      fit.add({wire.per_shift, wire.ahead, wire.half_square, -t0_freedom * side * drift.speed}, miss, weight);
    }
  }

  /// These weights are in units of one hit's. Except for those of `priors`, they only damp the step.
  template <int kSize>
  HITWEAVE_FN void add_priors(math::LeastSquares<kSize, Floats>& fit, const Tracks& tracks,
                              const Priors& priors) const {
    constexpr float kShiftCm = 0.3F;
    constexpr float kTurnRadians = 0.1F;
    constexpr float kT0Ns = 12.0F;
    fit.add_prior(kShift, 0.0F, 1.0F / (square(kShiftCm) * hit_weight));
    fit.add_prior(kTurn, 0.0F, 1.0F / (square(kTurnRadians) * hit_weight));
    fit.add_prior(kBend, priors.curvature - tracks.circle.curvature, priors.curvature_weight / hit_weight);
    fit.add_prior(kT0, 0.0F, 1.0F / (square(kT0Ns) * hit_weight));
    fit.add_prior(kT0, priors.t0 - tracks.t0, priors.t0_weight / hit_weight);
  }

  /// One step of the axial fit. It leaves the factorised equations in `fit`.
  template <int kRoom>
  HITWEAVE_FN void step(math::LeastSquares<4, Floats>& fit, const RoadHits<kRoom>& hits, Tracks& tracks,
                        const Priors& priors, Floats gate) const {
    fit = {};
    add_axial(fit, hits, tracks, gate);
    add_priors(fit, tracks, priors);
    fit.factorise();
    fit.solve(fit.pull);
    tracks = {moved(tracks.circle, fit.pull[kShift], fit.pull[kTurn], fit.pull[kBend]), tracks.t0 + fit.pull[kT0]};
  }

  const DriftCurve& curve;
  const float t0_freedom;  // 0 in events, which know their t0
  const float hit_weight;
};

/// Without a field the curvature is held at 0.
HITWEAVE_FN float curvature_weight(const Model& model, float sigma) {
  constexpr float kRigid = 1e14F;
  return model.gev_per_cm == 0.0F ? kRigid : 1.0F / square(sigma);
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
