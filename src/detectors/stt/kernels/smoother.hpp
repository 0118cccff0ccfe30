#pragma once

#include "detectors/stt/kernels/refit.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Walks the updates of a `DeviationFilter` in reverse, and tells what all other hits say of each.
class DeviationSmoother {
 public:
  using Filter = DeviationFilter;

  HITWEAVE_FN explicit DeviationSmoother(const ArcHelices& helix) : helix_(helix) {}

  /// Of what a hit measures.
  struct Estimates {
    Floats with_hit, without_hit;
    Floats variance;  // of the latter
  };

  HITWEAVE_FN Estimates undo(const Refit::Update& update) {
    constexpr float kLeastWeight = 1e-6F;
    const Filter::Surprise& own = update.surprise;
    const Filter::Vector slopes{{1.0F, 0.0F, 0.0F, update.by_height, 0.0F, update.by_time}};
    const Floats surprise = own.weight * own.residual - physics::dot(own.gain, adjoint_);
    for (int i = 0; i < 6; ++i) add_product(adjoint_[i], slopes[i], surprise);
    const Floats weight =
        max(physics::smooth_over_measurement(covariance_, slopes, own.gain, own.weight), kLeastWeight);
    const Floats hit_variance = max(1.0F / max(own.weight, kLeastWeight) - own.track_variance, 0.0F);
    return {less_product(update.value, hit_variance, surprise), update.value - surprise / weight,
            max(1.0F / weight - hit_variance, 0.0F)};
  }

  /// Undoes the filter's `go`.
  HITWEAVE_FN void go_back(Floats path) {
    shear<Filter::kOffset, Filter::kHeight>(-path * helix_.circle.curvature * helix_.tan_dip);
    shear<Filter::kTanDip, Filter::kHeight>(path);
    physics::go_back_along(physics::CircleStep<Floats>::of_short(path, helix_.circle.curvature), *this);
  }

  template <int kTo, int kFrom>
  HITWEAVE_FN void shear(Floats factor) {
    physics::shear<kTo, kFrom>(covariance_, factor);
    add_product(adjoint_[kTo], factor, adjoint_[kFrom]);
  }

 private:
  const ArcHelices& helix_;
  Filter::Vector adjoint_{};
  physics::Covariance<6, Floats> covariance_{};
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
