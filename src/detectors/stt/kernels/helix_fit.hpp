#pragma once

// The fit of a helix and t0 to axial and skewed hits together.

#include "detectors/stt/kernels/extend.hpp"
#include "detectors/stt/kernels/skewlets.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

struct Helices : Tracks {
  Climbs climb;

  HITWEAVE_FN void move(const Floats (&by)[6]) {
    circle = moved(circle, by[kShift], by[kTurn], by[kBend]);
    t0 += by[kT0];
    climb.z += by[kZ];
    climb.tan_dip += by[kDip];
  }
};

using HelixEquations = math::LeastSquares<6, Floats>;

struct HelixFitter : Fitter {
  using Fitter::Fitter;

  /// A skewed wire where the helix passes it.
  struct Passing {
    Sight<Floats> wire;
    Floats slope;
    Floats radius, speed;  // as they show in the plane
    Mask is_possible;
  };

  [[nodiscard]] HITWEAVE_FN Passing passing(const StereoHits& hits, int i, const Helices& helices) const {
    const Floats z = helices.climb.at(hits.path[i].get());
    const SkewedWire own = hits.skewed_wire(i);
    const Sight<Floats> wire = own.sight_at(helices.circle, z);
    const Floats slope = own.slope_at(helices.circle, wire);
    const Drift<Floats> drift = drift_at(curve, hits.time(i) - helices.t0);
    const Floats stretch = 1.0F + 0.5F * square(slope * helices.climb.tan_dip);
    return {wire, slope, stretch * drift.radius, drift.speed, helices.climb.found && own.reaches(z)};
  }

  /// A wire's place along the path depends a little on z, which depends on that place.
  HITWEAVE_FN static void update_paths(StereoHits& hits, const Helices& helices) {
    for (int i = 0; i < hits.most; ++i) {
      const Floats z = clamp(helices.climb.at(hits.path[i].get()), -kFarthestZCm, kFarthestZCm);
      hits.path[i].set(path_to(helices.circle, hits.skewed_wire(i).sight_at(helices.circle, z)));
    }
  }

  HITWEAVE_FN void gather(HelixEquations& fit, const AxialHits& axial, const StereoHits& stereo, const Helices& helices,
                          const Priors& priors, Floats gate) const {
    constexpr float kZCm = 20.0F;
    constexpr float kTanDip = 1.0F;
    fit = {};
    add_axial(fit, axial, helices, gate);
    const Floats inverse_gate = 1.0F / gate;
    for (int i = 0; i < stereo.most; ++i) {
      const Passing at = passing(stereo, i, helices);
      const Floats side = copy_sign(Floats(1.0F), at.wire.distance);
      const Floats miss = at.wire.distance - side * at.radius;
      fit.add({at.wire.per_shift, at.wire.ahead, at.wire.half_square, -t0_freedom * side * at.speed, -at.slope,
               -at.slope * stereo.path[i].get()},
              miss, select(at.is_possible, square(closeness(miss, inverse_gate)), 0.0F));
    }
    add_priors(fit, helices, priors);
    fit.add_prior(kZ, 0.0F, 1.0F / (square(kZCm) * hit_weight));
    fit.add_prior(kDip, 0.0F, 1.0F / (square(kTanDip) * hit_weight));
  }

  HITWEAVE_FN static void solve(HelixEquations& fit, Helices& helices) {
    fit.factorise();
    fit.solve(fit.pull);
    helices.move(fit.pull);
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
