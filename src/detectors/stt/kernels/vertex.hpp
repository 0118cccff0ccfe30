#pragma once

#include "detectors/stt/kernels/helix_fit.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// What the final fit knows besides the helix. The errors are in units of a hit's.
struct Errors {
  Floats curvature, tan_dip, t0;
  Mask on_beam, on_target;
};

/// Ties the helices that come close enough to the beam line to it, and then to the target's z. That is what gives a
/// short track its momentum. Each tie is a Kalman update of the solved `fit`; the two hardly affect each other.
HITWEAVE_FN Errors tie_to_vertex(const Model& model, const HelixEquations& fit, Helices& helices) {
  constexpr float kMostSigmas = 4.0F;
  constexpr float kFarthestCm = 8.0F;
  // The vertex detector's scattering, as it shows at the beam; z is measured along a longer path.
  constexpr float kScatteringCmGev = 0.03F;
  constexpr float kMoreInZ = 3.0F;
  const float hit_variance = square(model.sigma);
  Floats variances[3]{fit.variance(kBend), fit.variance(kDip), fit.variance(kT0)};
  Floats change[6]{0.0F, 0.0F, 0.0F, 0.0F, 0.0F, 0.0F};
  const auto tie = [&](const Floats(&slopes)[6], Floats miss, Floats variance, Mask wanted) {
    Floats moves[6];
    for (int i = 0; i < 6; ++i) moves[i] = slopes[i];
    fit.solve(moves);
    variance = variance / hit_variance;
    for (int i = 0; i < 6; ++i) {
      variance += slopes[i] * moves[i];
      miss -= slopes[i] * change[i];
    }
    const Mask fits = wanted && miss * miss < square(kMostSigmas) * hit_variance * variance;
    const Floats gain = select(fits, 1.0F / variance, 0.0F);
    for (int i = 0; i < 6; ++i) change[i] += gain * miss * moves[i];
    const Floats moved[3]{moves[kBend], moves[kDip], moves[kT0]};
    for (int i = 0; i < 3; ++i) variances[i] = max(variances[i] - gain * square(moved[i]), 1e-4F * variances[i]);
    return fits;
  };
  const Circles& circle = helices.circle;
  const Approach<Floats> perigee = perigee_of(circle);
  const Sight<Floats> beam = sight(circle, Floats(0.0F), Floats(0.0F));
  const Floats scattering = abs(circle.curvature) * (kScatteringCmGev / max(abs(model.gev_per_cm), 1e-4F));
  const Mask on_beam = tie({beam.per_shift, beam.ahead, beam.half_square, 0.0F, 0.0F, 0.0F},
                           beam.left - circle.curvature * beam.half_square,
                           square(max(model.cuts.vertex_cm, 1e-3F)) + square(scattering),
                           Mask(model.cuts.vertex_cm > 0.0F) && abs(perigee.distance) < kFarthestCm);
  const Mask on_target =
      tie({0.0F, 0.0F, 0.0F, 0.0F, 1.0F, perigee.path}, -model.z_middle - helices.climb.at(perigee.path),
          square(model.cuts.vertex_z_cm) + square(kMoreInZ * scattering), on_beam && helices.climb.found);
  helices.move(change);
  return {sqrt(variances[0]), sqrt(variances[1]), sqrt(variances[2]), on_beam, on_target};
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
