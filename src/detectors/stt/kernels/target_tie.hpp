#pragma once

#include "detectors/stt/kernels/deviation_filter.hpp"
#include "detectors/stt/kernels/vertex.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// The tie of a track at its closest approach to the target, which is what gives a short track its momentum. It is made
/// if the track is likelier to start there than elsewhere. So one whose z misses the target is not tied to the beam
/// either.
struct TargetTie {
  using Filter = DeviationFilter;

  /// How far the daughters of decays and of collisions in the material pass the target. Both have long tails.
  static constexpr float kDaughtersAcrossCm = 1.2F;
  static constexpr float kDaughtersAlongCm = 6;

  Filter filter;  // as it is with the tie
  Mask is_made;
  Floats cost;  // -2 ln of the likelihood of passing the beam there, from the target or not

  /// `across` and `along` are the deviations that would put the track on the target.
  HITWEAVE_FN TargetTie(const Model& model, const Filter& free, Floats across, Floats along, Ints n_stereo,
                        Mask starts_inside, Floats widening)
      : filter(free) {
    constexpr float kMostWidening = 2;  // a very bad fit is no reason to tie
    constexpr float kMostCostGap = 60;
    // Of the tracks from the target, only those along the target pipe miss the first layers.
    constexpr float kCostOfStartInside = 5;
    const Mask has_z = n_stereo > 0;
    const Cuts& cuts = model.cuts;
    const Floats leeway = min(widening, kMostWidening);
    const Miss in_plane(free, Filter::kOffset, across, cuts.vertex_cm, leeway);
    filter.tie<Filter::kOffset>(across, square(cuts.vertex_cm), true);
    const Miss in_z(filter, Filter::kHeight, along, cuts.vertex_z_cm, leeway);
    filter.tie<Filter::kHeight>(along, square(cuts.vertex_z_cm), has_z);

    const Floats as_primary = select(starts_inside, Floats(kCostOfStartInside), 0.0F) + in_plane.as_primary() +
                              select(has_z, in_z.as_primary(), 0.0F);
    const Floats as_daughter =
        cuts.daughter_cost + in_plane.as_daughter(kDaughtersAcrossCm) +
        select(has_z, Miss(free, Filter::kHeight, along, cuts.vertex_z_cm, leeway).as_daughter(kDaughtersAlongCm),
               0.0F);
    is_made = Mask(cuts.vertex_cm > 0.0F) && as_primary < as_daughter && abs(across) < kFarthestTieCm;
    cost = min(as_primary, as_daughter);

    // A track without a sure dip passes the test from anywhere. Its errors cover the chance that it is a daughter.
    constexpr float kDaughtersRmsCm = 2.5F;
    const Floats gap = clamp(as_daughter - as_primary, 0.0F, kMostCostGap);
    const Floats odds = math::halved(Floats(1.0F), gap * (0.5F / math::kLnTwo));
    const Floats unseen = 1.0F / (1.0F / in_plane.variance + 1 / square(kDaughtersRmsCm));
    filter.doubt<Filter::kOffset>(free, select(n_stereo < kHitsForDip, odds / (1.0F + odds) * unseen, 0.0F));
  }

 private:
  struct Miss {
    Floats squared, variance;

    HITWEAVE_FN Miss(const Filter& filter, int which, Floats value, float size, Floats leeway)
        : squared(square(value - filter.deviation[which])),
          variance(leeway * abs(filter.covariance.variance(which)) + square(size)) {}

    /// -2 ln of a Gaussian's density, and of a Cauchy distribution's, each less ln(2 pi).
    [[nodiscard]] HITWEAVE_FN Floats as_primary() const { return squared / variance + math::logarithm(variance); }
    [[nodiscard]] HITWEAVE_FN Floats as_daughter(float width) const {
      constexpr float kHalfPi = 1.5707963F;
      const Floats wide = variance + square(width);
      return math::logarithm(kHalfPi * wide * square(1.0F + squared / wide));
    }
  };
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
