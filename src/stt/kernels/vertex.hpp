#pragma once

#include "compute/kernel.hpp"
#include "stt/kernels/helix_fit.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

struct Ties {
  Mask beam, target;
};

/// Adds the beam line to the equations `tied` of the helices that come close enough to it, and then the target's z.
/// That is what gives a short track its momentum. `free` is the solved fit without them.
HITWEAVE_FN Ties tie_to_vertex(const Model& model, const HelixEquations& free, const Helices& helices,
                               HelixEquations& tied) {
  constexpr float kMostSigmas = 3.0F;
  constexpr float kFarthestCm = 8.0F;
  // The vertex detector's scattering, as it shows at the beam; z is measured along a longer path.
  constexpr float kScatteringCmGev = 0.02F;
  constexpr float kMoreInZ = 3.0F;
  const float hit_variance = square(model.sigma);
  const auto tie = [&](const Floats(&slopes)[6], Floats miss, Floats variance, Mask wanted) {
    Floats moves[6];
    for (int i = 0; i < 6; ++i) moves[i] = slopes[i];
    free.solve(moves);
    Floats own_variance = 0.0F;
    for (int i = 0; i < 6; ++i) own_variance += hit_variance * slopes[i] * moves[i];
    const Mask fits = wanted && miss * miss < square(kMostSigmas) * (variance + own_variance);
    tied.add(slopes, miss, select(fits, hit_variance / variance, 0.0F));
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
  return {on_beam, tie({0.0F, 0.0F, 0.0F, 0.0F, 1.0F, perigee.path}, -model.z_middle - helices.climb.at(perigee.path),
                       square(model.cuts.vertex_z_cm) + square(kMoreInZ * scattering), on_beam && helices.climb.found)};
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
