#pragma once

// Which way a soft track flew, and so its charge. A negative particle makes the same circle as a positive one that
// flies the other way, and a looper's arcs are found in either direction. Each clue below adds to the logarithm of the
// odds for a positive charge. The weights are those of a logistic regression on simulated events.

#include "detectors/stt/kernels/hits_along.hpp"
#include "detectors/stt/kernels/sector_rows.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Fewer hits give no radius that could tell a looper's turns apart.
inline constexpr int kLongArcHits = 14;

/// value / scale for small values, and never beyond 1.
HITWEAVE_FN float saturated(float value, float scale) { return value / sqrt(sum_of_squares(value, scale)); }

/// Near 1 for an arc that stays on one turn, and near 0 for one that hops between them.
HITWEAVE_FN float cleanness(const Workspace& work, const Arc& arc) {
  constexpr float kHalfCleanChi2 = 2.5F;  // per degree of freedom
  return 1.0F / (1.0F + square(square(chi2_per_ndf(work, arc) / kHalfCleanChi2)));
}

class DirectionClues {
 public:
  /// `widest` is the radius of the track's widest long arc, or 0 if it has none.
  HITWEAVE_FN DirectionClues(const Workspace& work, float widest) : work_(work), widest_(widest) {}

  HITWEAVE_FN void add(const Arc& arc) {
    const float outward = is_negative_outward(*work_.model, arc.circle.curvature) ? -1.0F : 1.0F;
    const float radius = 1.0F / max(abs(arc.circle.curvature), kLeastCurvature);
    constexpr float kStiffOdds = 8;
    if (!may_fly_inward(arc)) {
      odds_ += outward * kStiffOdds * earliness(arc, radius);
      return;
    }
    const float clean = cleanness(work_, arc);
    odds_ += outward * (clean * slowing(arc) + earliness(arc, radius) * start(arc, clean)) +
             species(arc, earliness(arc, radius));

    constexpr int kFewStereoHits = 3;
    constexpr float kHitsToSureDip = 4;
    constexpr float kFlatTanDip = 0.03F;
    const float sure = clean * clamp(to_float(arc.n_stereo - kFewStereoHits) / kHitsToSureDip, 0.0F, 1.0F);
    const float z = arc.z + arc.tan_dip * 0.5F * (arc.first_path + arc.last_path) - work_.model->beam.z;
    rise_ += sure * outward * saturated(arc.tan_dip, 2.0F * fit_of(work_, arc, kOutward).sigma[kTanDip] + kFlatTanDip);
    if (arc.n_hits < kLongArcHits) return;
    const float size = math::logarithm(radius);
    weight_ += sure;
    z_ += sure * z;
    size_ += sure * size;
    z_size_ += sure * z * size;
  }

  [[nodiscard]] HITWEAVE_FN float log_odds() const {
    constexpr float kAwayFromTarget = 0.7F;
    constexpr float kNearTargetCm = 8;
    constexpr float kShrinking = 1.5F;
    constexpr float kSureShrinkingCm = 1.5F;  // z times the relative change of the radius
    if (!(weight_ > 0.0F)) return odds_;
    // The dips tell whether a positive particle would rise in z. Turns go away from the target, and shrink as they go.
    const float z = z_ / weight_;
    const float forward =
        kAwayFromTarget * saturated(z, kNearTargetCm) + kShrinking * saturated(z * size_ - z_size_, kSureShrinkingCm);
    return odds_ + saturated(rise_, 1.0F) * forward;
  }

 private:
  /// 1 for an arc that may be of the first turn.
  [[nodiscard]] HITWEAVE_FN float earliness(const Arc& arc, float radius) const {
    constexpr float kLaterBelow = 0.88F;
    constexpr float kFirstAbove = 0.96F;
    if (widest_ == 0.0F) return 1.0F;
    return arc.n_hits < kLongArcHits
               ? 0.0F
               : clamp((radius / widest_ - kLaterBelow) / (kFirstAbove - kLaterBelow), 0.0F, 1.0F);
  }

  /// A particle's circle tightens as it goes.
  [[nodiscard]] HITWEAVE_FN float slowing(const Arc& arc) const {
    constexpr float kWeight = 0.18F;
    constexpr float kMostCost = 4;  // larger differences come from wrong sides of wires
    return kWeight * clamp(fit_of(work_, arc, kInward).cost - fit_of(work_, arc, kOutward).cost, -kMostCost, kMostCost);
  }

  /// A first turn comes from the target, enters through the first layer, and goes outward.
  [[nodiscard]] HITWEAVE_FN float start(const Arc& arc, float clean) const {
    constexpr float kOriginWeight = 0.32F;
    constexpr float kMostCost = 12;
    constexpr float kEntryWeight = 0.8F;
    constexpr float kEntryDepthCm = 1.4F;  // beyond the first layer
    constexpr float kOutwardWeight = 0.7F;
    constexpr float kOutwardCm = 10;
    constexpr float kWideWeight = 3.1F;  // a wide circle seldom comes back at all
    constexpr float kWideBelow = 0.02F;  // per cm
    const Model& model = *work_.model;
    const Circle ends[2]{turned_on(arc.circle, arc.first_path), turned_on(arc.circle, arc.last_path)};
    const auto enters = [&](const Circle& end) {
      return depth_of(model, end.x, end.y) < model.least_depth + kEntryDepthCm ? 1.0F : 0.0F;
    };
    const float rise = sqrt(sum_of_squares(ends[1].x, ends[1].y)) - sqrt(sum_of_squares(ends[0].x, ends[0].y));
    const float origin = fit_of(work_, arc, kInward).origin_cost - fit_of(work_, arc, kOutward).origin_cost;
    return kOriginWeight * clean * clamp(origin, -kMostCost, kMostCost) +
           kEntryWeight * (enters(ends[0]) - enters(ends[1])) + kOutwardWeight * clamp(rise / kOutwardCm, -1.0F, 1.0F) +
           kWideWeight * clamp(2.0F - abs(arc.circle.curvature) / kWideBelow, 0.0F, 1.0F);
  }

  /// Slow protons are positive. The tightest tracks away from the beam are mostly electrons, and slow pions there come
  /// from Lambdas, so both are negative.
  [[nodiscard]] HITWEAVE_FN float species(const Arc& arc, float early) const {
    constexpr float kProtonWeight = 0.19F;
    constexpr float kLeastGain = 3;  // in the cost, and at most kMostGain more
    constexpr float kMostGain = 8;
    constexpr float kMostChi2 = 2.5F;  // per degree of freedom
    constexpr float kElectronWeight = 0.35F;
    constexpr float kLambdaWeight = 0.23F;
    constexpr float kLambdaCurvature = 0.05F;   // per cm
    constexpr float kElectronCurvature = 0.1F;  // per cm
    constexpr float kOffBeamCm = 4;
    const ArcFit& light = fit_of(work_, arc, kOutward);
    float odds = abs(arc.circle.curvature) > kElectronCurvature && abs(light.parameter[kD0]) > kOffBeamCm
                     ? -kElectronWeight
                     : 0.0F;
    if (abs(arc.circle.curvature) > kLambdaCurvature) odds -= kLambdaWeight * early;
    if (!may_be_slow_proton(*work_.model, arc)) return odds;
    const ArcFit& proton = fit_of(work_, arc, kProton);
    const float gain = min(light.cost, fit_of(work_, arc, kInward).cost) - proton.cost - kLeastGain;
    if (proton.chi2 < kMostChi2 * to_float(proton.ndf)) odds += kProtonWeight * clamp(gain, 0.0F, kMostGain);
    return odds;
  }

  const Workspace& work_;
  float widest_;
  float odds_ = 0.0F, rise_ = 0.0F;
  float weight_ = 0.0F, z_ = 0.0F, size_ = 0.0F, z_size_ = 0.0F;  // sums over the long arcs with a sure dip
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
