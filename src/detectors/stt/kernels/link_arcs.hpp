#pragma once

#include "detectors/stt/kernels/circle.hpp"
#include "detectors/stt/kernels/hits_along.hpp"
#include "detectors/stt/kernels/order_arcs.hpp"
#include "detectors/stt/kernels/surroundings.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Finds for each arc a better one of the same particle: another turn of a looper, or the other side of a kink.
/// A mismatch is a sum of squares, each of a difference over its leeway; below 1 it is a match.
struct LinkArcs {
  static constexpr const char* kName = "LinkArcs";
  Workspace work;

  static constexpr float kNoMatch = 100;
  static constexpr float kSigmas = 3;

  /// A tighter track is back in the straws before it has passed their end.
  static constexpr float kReturningCurvature = 0.03F;

  /// Where the turns of a looper, and of the muon that it decays to, lie on top of each other, the search finds arcs
  /// that mix hits of several turns. An arc that nearly matches a turn is such debris: it is no particle of its own,
  /// but is too doubtful to be joined. Among many hits, a looser match is enough.
  static constexpr float kDebrisMismatch = 2.5F;
  static constexpr float kDebrisMismatchInCrowd = 15;
  static constexpr float kCrowdedNeighbours = 2.8F;

  /// Looser than the tie to the target, to allow for slow particles that scatter.
  [[nodiscard]] HITWEAVE_FN bool leaves_target(const Arc& arc) const {
    constexpr float kAcrossCm = 2;
    constexpr float kAlongCm = 4;
    const ArcFit& fit = fit_of(work, arc, kOutward);
    return arc.n_stereo >= kHitsForDip && abs(fit.parameter[kD0]) < kAcrossCm &&
           abs(fit.parameter[kZ0] - work.model->beam.z) < kAlongCm;
  }

  /// The arc that leaves the target has the particle's own t0, so it counts double.
  [[nodiscard]] HITWEAVE_FN float standing(const Arc& arc) const {
    return arc.score * (leaves_target(arc) ? 2.0F : 1.0F);
  }

  /// Whether it loops so flatly that its next turn seems to leave the target as well.
  HITWEAVE_FN static bool climbs_slowly(const Arc& arc) {
    constexpr float kRiseCm = 2;  // for each radian
    return abs(arc.tan_dip) < kRiseCm * abs(arc.circle.curvature);
  }

  /// How the middle of an arc lies to the circle of a better one.
  struct Offset {
    float distance, angle, bend;
    float sense;  // -1 if they were found in opposite directions
    float path;   // along the better one
  };

  HITWEAVE_FN static Offset offset_of(const Arc& arc, const Circle& better) {
    const Circle middle = turned_on(arc.circle, 0.5F * (arc.first_path + arc.last_path));
    const Approach<float> there = approach_to(better, middle.x, middle.y);
    const float sense = copy_sign(1.0F, there.cos * middle.cos + there.sin * middle.sin);
    return {there.distance, there.cos * middle.sin - there.sin * middle.cos,
            sense * middle.curvature - better.curvature, sense, there.path};
  }

  /// The mismatch if the arc is another turn of the same helix. That shrinks as the particle slows down, the more the
  /// tighter it is, but its turns stay parallel. A short arc among them says little of the curvature.
  HITWEAVE_FN static float mismatch_as_turn(const Arc& arc, const Arc& better, const Offset& offset) {
    constexpr float kShareOfRadius = 0.22F;
    constexpr float kMoreOfRadius = 0.12F;  // for each kReturningCurvature by which it is tighter than that
    constexpr float kAngleRadians = 0.05F;
    constexpr float kMoreRadians = 0.05F;  // likewise
    constexpr float kMostTighter = 2;
    constexpr float kShareOfCurvature = 1.2F;
    const float bend = abs(better.circle.curvature);
    if (bend < kReturningCurvature) return kNoMatch;
    const float tighter = min(bend / kReturningCurvature - 1.0F, kMostTighter);
    return square(offset.distance * bend / (kShareOfRadius + kMoreOfRadius * tighter)) +
           square(offset.angle / (kAngleRadians + kMoreRadians * tighter)) +
           square(offset.bend / (kShareOfCurvature * bend + kSigmas * arc.sigma_curvature));
  }

  /// The mismatch if the arc is a late turn inside an earlier one. A slow particle loses a third of its radius in a
  /// turn, but keeps its axis.
  HITWEAVE_FN static float mismatch_as_nested(const Circle& a, const Circle& b) {
    constexpr float kLeastBend = 0.055F;  // per cm; within a wider circle lies more often the muon from its decay
    constexpr float kMostShrinking = 3;
    constexpr float kShareOfRadius = 0.177F;  // by which the two axes may differ
    constexpr float kFarthest = 2;
    const float outer = min(abs(a.curvature), abs(b.curvature));
    if (outer < kLeastBend || max(abs(a.curvature), abs(b.curvature)) > kMostShrinking * outer) return kNoMatch;
    const float dx = a.x - a.sin / a.curvature - b.x + b.sin / b.curvature;
    const float dy = a.y + a.cos / a.curvature - b.y - b.cos / b.curvature;
    const float mismatch = (dx * dx + dy * dy) * square(outer / kShareOfRadius);
    return mismatch < kFarthest ? mismatch : kNoMatch;
  }

  /// The mismatch if the arc is a piece of the same track, before or after a kink or a gap.
  [[nodiscard]] HITWEAVE_FN float mismatch_as_piece(const Arc& arc, const Arc& better, const Offset& offset) const {
    constexpr float kLeastBeyond = 0.3F;  // of its half length: two arcs side by side are two particles
    constexpr float kKinkRadians = 0.21F;
    constexpr float kHalvingGapCm = 10;  // the wider the gap, the likelier is a chance match
    constexpr float kOffsetCm = 0.25F;
    constexpr float kShareBeyondKink = 0.6F;    // of the way from the better arc's end to this one's middle
    constexpr float kCurvatureLeeway = 0.017F;  // per cm
    constexpr float kShareOfCurvature = 0.4F;
    constexpr float kAcrossTheBeamCm = 25;
    constexpr float kMissesBeamCm = 5;
    const float half_length = 0.5F * (arc.last_path - arc.first_path);
    const float beyond = max(better.first_path - offset.path, offset.path - better.last_path);
    if (beyond < kLeastBeyond * half_length) return kNoMatch;
    // For pieces that are far apart, the dips must agree. Pieces without a dip pass only if they cannot be two
    // particles from the target.
    const bool lacks_dip = min(arc.n_stereo, better.n_stereo) < kHitsForDip;
    const auto misses_beam = [&](const Arc& own) {
      return abs(fit_of(work, own, kOutward).parameter[kD0]) > kMissesBeamCm;
    };
    if (beyond > kAcrossTheBeamCm &&
        !(lacks_dip ? misses_beam(arc) && misses_beam(better) : same_dip(arc, better, offset)))
      return kNoMatch;
    const float gap = max(beyond - half_length, 0.0F);
    const float kink =
        kKinkRadians / (1.0F + gap / kHalvingGapCm) + kSigmas * better.sigma_curvature * abs(offset.path);
    const float bend = kCurvatureLeeway + kShareOfCurvature * abs(better.circle.curvature) +
                       kSigmas * (arc.sigma_curvature + better.sigma_curvature);
    return square(offset.distance / (kOffsetCm + kShareBeyondKink * kink * beyond)) + square(offset.angle / kink) +
           square(offset.bend / bend);
  }

  /// In a stream, most arcs that lie near another are of other collisions.
  HITWEAVE_FN static float mismatch_in_time(const Arc& arc, const Arc& better) {
    constexpr float kLeewayNs = 10;
    return square(straws::ns_between(better.t0, arc.t0)) / sum_of_squares(kLeewayNs, kSigmas * arc.sigma_t0);
  }

  HITWEAVE_FN static bool same_dip(const Arc& arc, const Arc& better, const Offset& offset) {
    constexpr float kLeeway = 0.08F;
    constexpr float kShare = 0.25F;
    return abs(offset.sense * arc.tan_dip - better.tan_dip) <
           kLeeway + kShare * abs(better.tan_dip) + kSigmas * (arc.sigma_tan_dip + better.sigma_tan_dip);
  }

  /// The mean number of lit neighbours of its axial straws. A track on its own has 2, or a little more.
  [[nodiscard]] HITWEAVE_FN float crowding(const Arc& arc) const {
    Surroundings around(work, {arc.bunch, arc.pivot});
    around.narrow_to(to_float(static_cast<int>(arc.drift_zero - work.tick[around.row] * kFinePerTick)) /
                     kFineTicksPerNs);
    const int axial_hits = arc.n_hits - arc.n_stereo;
    int lit = 0;
    for (int i = 0; i < axial_hits; ++i) {
      for (const int slot : work.tubes[work.slot[around.rows[work.arc_hits[arc.first_hit + i].entry]]].neighbours)
        lit += slot >= 0 && around.is_lit(slot) ? 1 : 0;
    }
    constexpr float kLitByOtherCollisions = 0.25F;
    return to_float(lit) / to_float(max(axial_hits, 1)) - (is_stream(work) ? kLitByOtherCollisions : 0.0F);
  }

  HITWEAVE_FN void operator()(int own) const {
    constexpr int kWholeTrackHits = 20;
    constexpr float kUnsureChi2PerHit = 6;
    constexpr float kUnsureT0Ns = 4;
    constexpr float kShareOfTime = 0.1F;  // as a turn may take that long
    constexpr float kMostExcuse = 4;      // as debris often has a t0 that is far off
    const ArcsInTime arcs{work};
    Arc& arc = arcs[own];
    const bool is_primary = leaves_target(arc);
    arc.parent = own;
    arc.first_member = arcs.size();
    arc.is_debris = false;
    if (is_primary && arc.n_hits >= kWholeTrackHits && abs(arc.circle.curvature) < kWidestTurn) return;
    // An arc along a line of wires, or among a looper's many hits, can be fitted with a t0 that is far off.
    const bool is_unsure = arc.chi2 > kUnsureChi2PerHit * to_float(arc.n_hits) || arc.sigma_t0 > kUnsureT0Ns;
    const float own_standing = standing(arc);
    float least = 1;
    int parent = own;
    float least_as_turn = kNoMatch;
    arcs.around(own, is_unsure ? kUnsureLinkNs : kLinkNs, [&](int rank) {
      const Arc& other = arcs[rank];
      const float apart = mismatch_in_time(arc, other);
      if (kShareOfTime * apart >= least && (is_primary || abs(other.circle.curvature) < kReturningCurvature)) return;
      const float other_standing = standing(other);
      if (other_standing < own_standing || (other_standing == own_standing && other.claim <= arc.claim)) return;
      // Two particles that leave the target back to back lie on one circle too.
      if (is_primary && leaves_target(other) && !climbs_slowly(other)) return;
      const Offset offset = offset_of(arc, other.circle);
      const float as_turn = min(mismatch_as_turn(arc, other, offset), mismatch_as_nested(arc.circle, other.circle));
      least_as_turn = is_primary ? least_as_turn : min(least_as_turn, as_turn * (1.0F + min(apart, kMostExcuse)));
      const float match = min(as_turn, mismatch_as_piece(arc, other, offset)) + kShareOfTime * apart;
      parent = match < least ? rank : parent;
      least = min(match, least);
    });
    arc.parent = parent;
    arc.is_debris = work.model->cuts.drops_debris && parent == own && least_as_turn < kDebrisMismatchInCrowd &&
                    (least_as_turn < kDebrisMismatch || crowding(arc) > kCrowdedNeighbours);
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
