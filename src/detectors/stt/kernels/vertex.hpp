#pragma once

// The search's use of the target. It only steers the search; the final fit decides on the tie for itself.

#include "detectors/stt/kernels/fit.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// A circle that passes the beam further off is too poorly known to be moved there.
inline constexpr float kFarthestTieCm = 8.0F;

/// Fills `change` with what moves a solved fit onto the beam, for the circles that come close enough, and returns
/// those.
template <int kSize>
HITWEAVE_FN Mask pull_to_beam(const Model& model, const math::LeastSquares<kSize, Floats>& fit, const Circles& circle,
                              Floats (&change)[kSize]) {
  constexpr float kMostSigmas = 4.0F;        // generous, as the final fit decides again
  constexpr float kScatteringCmGev = 0.03F;  // in the vertex detector and the straws, as it shows at the beam
  constexpr float kWeakestGevPerCm = 1e-4F;  // keeps the division finite
  const Sight<Floats> beam = sight(circle, Floats(model.beam.x), Floats(model.beam.y));
  const Floats slopes[3]{beam.per_shift, beam.ahead, beam.half_square};
  for (int i = 0; i < kSize; ++i) change[i] = i < 3 ? slopes[i] : 0.0F;
  fit.solve(change);
  const Floats scattering = circle.curvature * (kScatteringCmGev / max(abs(model.gev_per_cm), kWeakestGevPerCm));
  Floats variance = (square(model.cuts.vertex_cm) + square(scattering)) * (1.0F / square(model.sigma));
  for (int i = 0; i < 3; ++i) add_product(variance, slopes[i], change[i]);
  const Floats miss = less_product(beam.left, circle.curvature, beam.half_square);
  const Mask fits = Mask(model.cuts.vertex_cm > 0.0F) && abs(miss) < kFarthestTieCm &&
                    square(miss) < square(kMostSigmas * model.sigma) * variance;
  const Floats gain = select(fits, miss / variance, 0.0F);
  for (Floats& value : change) value = value * gain;
  return fits;
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
