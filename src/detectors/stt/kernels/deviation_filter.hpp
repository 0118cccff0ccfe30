#pragma once

// A Kalman filter whose parameters are deviations from the helix that the search has found.

#include "detectors/stt/kernels/passage.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/helix_step.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

class DeviationFilter {
 public:
  static constexpr int kOffset = physics::bend::kOffset, kAngle = physics::bend::kAngle;
  static constexpr int kCurvature = physics::bend::kCurvature, kHeight = 3, kTanDip = 4, kTime = 5;
  using Vector = physics::Vector<6, Floats>;

  Vector deviation{};
  physics::Covariance<6, Floats> covariance;

  /// The variances to start from are wide against the fit's, and narrow enough for single precision.
  HITWEAVE_FN DeviationFilter(const Workspace& work, const ArcHelices& helix) : helix_(helix) {
    constexpr float kOffsetCm = 0.5F;
    constexpr float kAngleRadians = 0.15F;
    constexpr float kSigmasOfSearch = 10;
    constexpr float kShareOfCurvature = 0.2F;
    constexpr float kHeightCm = 30;
    constexpr float kSlope = 2;
    constexpr float kTimeNs = 15;
    const Floats curvature = kSigmasOfSearch * helix.sigma_curvature + kShareOfCurvature * abs(helix.circle.curvature);
    covariance = physics::diagonal<6, Floats>(
        {{square(kOffsetCm), square(kAngleRadians), work.model->gev_per_cm == 0.0F ? Floats(0.0F) : square(curvature),
          square(kHeightCm), square(kSlope), is_stream(work) ? square(kTimeNs) : 0.0F}});
  }

  template <int kTo, int kFrom>
  HITWEAVE_FN void shear(Floats factor) {
    physics::shear<kTo, kFrom>(covariance, factor);
    add_product(deviation[kTo], factor, deviation[kFrom]);
  }

  HITWEAVE_FN void go(Floats path) {
    physics::go_along(physics::CircleStep<Floats>::of_short(path, helix_.circle.curvature), 1.0F, *this);
    shear<kHeight, kTanDip>(path);
    // On the inside of the circle the way is shorter.
    shear<kHeight, kOffset>(-path * helix_.circle.curvature * helix_.tan_dip);
  }

  /// Through the straws, by a path that is not positive.
  HITWEAVE_FN void cross_straws(Floats path, const Passage& passage) {
    go(path);
    const Floats variance = -path * passage.scattering_per_cm;
    const Floats of_tan_dip = variance * passage.effect.of_tan_dip;
    const Floats curvature_per_tan_dip = helix_.circle.curvature * helix_.tan_dip / passage.effect.of_angle;
    physics::scatter_along<kOffset, kAngle>(covariance, variance * passage.effect.of_angle, path);
    physics::scatter_along<kHeight, kTanDip>(covariance, of_tan_dip, path);
    add_product(covariance(kCurvature, kTanDip), of_tan_dip, curvature_per_tan_dip);
    add_product(covariance(kCurvature, kCurvature), of_tan_dip, square(curvature_per_tan_dip));
    // The loss grows as the particle slows down, and is not known better than as if it changed at random in this
    // length.
    constexpr float kLossHoldsCm = 4;
    const Floats tightening = passage.slowing_per_cm * helix_.circle.curvature;
    add_product(deviation[kCurvature], path, tightening);
    subtract_product(covariance(kCurvature, kCurvature), kLossHoldsCm * path, square(tightening));
  }

  struct Estimate {
    Floats value, variance;
  };

  /// Of offset + by_height * height.
  [[nodiscard]] HITWEAVE_FN Estimate estimate(Floats by_height) const {
    const Floats with_height = fused(by_height, covariance.variance(kHeight), 2.0F * covariance(kOffset, kHeight));
    return {fused(by_height, deviation[kHeight], deviation[kOffset]),
            abs(fused(by_height, with_height, covariance.variance(kOffset)))};
  }

  struct Surprise {
    Floats chi2;
    Floats spread;  // the residual's variance over the hit's own

    // What a smoother needs.
    Vector gain;
    Floats residual, weight;
    Floats track_variance;
  };

  /// A measurement of offset + by_height * height + by_time * time. A hit that misses by more than
  /// some standard deviations pulls no harder than one that misses by just those.
  HITWEAVE_FN Surprise measure(Floats value, Floats by_height, Floats by_time, Floats variance, Mask is_there) {
    constexpr float kOutlierChi2 = 12;
    const auto measured = [&](Floats offset, Floats height, Floats time) {
      return fused(by_height, height, fused(by_time, time, offset));
    };
    Vector with_value;
    HITWEAVE_UNROLLED
    for (int i = 0; i < 6; ++i)
      with_value[i] = measured(covariance(i, kOffset), covariance(i, kHeight), covariance(i, kTime));
    const Floats residual =
        select(is_there, value - measured(deviation[kOffset], deviation[kHeight], deviation[kTime]), 0.0F);
    const Floats track_variance = abs(measured(with_value[kOffset], with_value[kHeight], with_value[kTime]));
    const Floats expected = track_variance + variance;
    const Floats weight = select(is_there, 1.0F / max(expected, square(residual) * (1 / kOutlierChi2)), 0.0F);
    const Vector gain = take(with_value, residual, weight);
    return {square(residual) / expected,
            select(is_there, expected / variance, 1.0F),
            gain,
            residual,
            weight,
            track_variance};
  }

  template <int kWhich>
  HITWEAVE_FN void tie(Floats value, Floats variance, Mask wanted) {
    Vector with_value;
    HITWEAVE_UNROLLED
    for (int i = 0; i < 6; ++i) with_value[i] = covariance(i, kWhich);
    const Floats weight = select(wanted, 1.0F / (abs(with_value[kWhich]) + variance), 0.0F);
    take(with_value, value - deviation[kWhich], weight);
    // This row shrinks by many orders of magnitude, and as a difference it would keep no digit.
    HITWEAVE_UNROLLED
    for (int i = 0; i < 6; ++i)
      covariance(i, kWhich) = select(wanted, with_value[i] * variance * weight, with_value[i]);
  }

  /// Adds what an unknown change of one parameter, of this variance, would do to all that `as` ties to it.
  template <int kWhich>
  HITWEAVE_FN void doubt(const DeviationFilter& as, Floats variance) {
    constexpr float kLeastVariance = 1e-15F;  // a parameter that is not fitted has none
    Vector slopes;
    const Floats per_variance = 1.0F / max(as.covariance.variance(kWhich), kLeastVariance);
    HITWEAVE_UNROLLED
    for (int i = 0; i < 6; ++i) slopes[i] = as.covariance(i, kWhich) * per_variance;
    physics::update(covariance, slopes, -variance);
  }

 private:
  HITWEAVE_FN Vector take(const Vector& with_value, Floats residual, Floats weight) {
    const Vector gain = physics::update(covariance, with_value, weight);
    HITWEAVE_UNROLLED
    for (int i = 0; i < 6; ++i) add_product(deviation[i], gain[i], residual);
    return gain;
  }

  const ArcHelices& helix_;
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
