#pragma once

#include "detectors/stt/kernels/circle.hpp"
#include "detectors/stt/kernels/order_arcs.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Finds for each arc a better one of the same particle: another turn of a looper, or the other side of a kink.
struct LinkArcs {
  static constexpr const char* kName = "LinkArcs";
  Workspace work;

  static constexpr float kNoMatch = 1.0F;
  static constexpr int kHitsForDip = 4;
  static constexpr int kWholeTrackHits = 20;

  /// The arc that leaves the target has the particle's own t0, so it goes first.
  HITWEAVE_FN bool outranks(const Arc& a, const Arc& b) const {
    const float own = a.score * (leaves_target(a) ? 2.0F : 1.0F);
    const float other = b.score * (leaves_target(b) ? 2.0F : 1.0F);
    return own > other || (own == other && a.claim > b.claim);
  }

  /// Looser than the tie to the vertex, to allow for slow particles that scatter.
  HITWEAVE_FN bool leaves_target(const Arc& arc) const {
    const Approach<float> perigee = perigee_of(*work.model, arc.circle);
    return arc.n_stereo >= kHitsForDip && abs(perigee.distance) < 2.0F &&
           abs(arc.z + arc.tan_dip * perigee.path) < 4.0F;
  }

  /// Whether it loops so flatly that its next turn seems to leave the target as well.
  HITWEAVE_FN static bool climbs_slowly(const Arc& arc) { return abs(arc.tan_dip) < 2.0F * abs(arc.circle.curvature); }

  /// How the middle of an arc lies to the circle of a better one.
  struct Offset {
    float distance, angle, bend;
    float sense;  // -1 if they were found in opposite directions
    float path;   // along the better one
  };

  HITWEAVE_FN static Offset offset_of(const Arc& arc, const Circle& better) {
    const Circle middle = advanced(arc.circle, 0.5F * (arc.first_path + arc.last_path));
    const Approach<float> there = approach_to(better, middle.x, middle.y);
    const float sense = copy_sign(1.0F, there.cos * middle.cos + there.sin * middle.sin);
    return {there.distance, there.cos * middle.sin - there.sin * middle.cos,
            sense * middle.curvature - better.curvature, sense, there.path};
  }

  /// As another turn of the same helix, which shrinks as the particle slows down. Below 1 is a match.
  HITWEAVE_FN static float mismatch_as_turn(const Arc& arc, const Arc& better, const Offset& offset) {
    constexpr float kRadiiInLength = 26.0F;  // the straws' length, and some, over 2 pi
    const float bend = abs(better.circle.curvature);
    const bool is_tight = bend > kLooperCurvature;
    // Where turns overlap, an arc hops from one to another, and says little more than where it is.
    if (is_tight && arc.chi2 > 9.0F * to_float(arc.n_hits))
      return square(offset.distance / (1.0F + 0.25F / bend)) + square(offset.angle / 0.7F);
    if (min(bend, 1.6F * abs(arc.circle.curvature)) < kWidestTurn) return kNoMatch;
    // A wide turn must fit into the detector's length, and needs the dip to tell it from another particle.
    if (!is_tight && !(abs(better.tan_dip) < kRadiiInLength * bend && same_dip(arc, better, offset))) return kNoMatch;
    const float leeway = is_tight ? 0.25F : 0.2F;  // of the radius
    return square(offset.distance / (0.5F + leeway / bend)) + square(offset.angle / (1.5F * leeway + 0.5F * bend)) +
           square(offset.bend / (2.4F * leeway * bend + 3.0F * arc.sigma_curvature));
  }

  /// As a tight turn inside or around another. A slow particle loses a third of its radius in one, but keeps its axis.
  HITWEAVE_FN static float mismatch_as_nested(const Circle& a, const Circle& b) {
    const float outer = min(abs(a.curvature), abs(b.curvature));
    if (outer < kLooperCurvature || max(abs(a.curvature), abs(b.curvature)) > 2.0F * outer) return kNoMatch;
    const float dx = a.x - a.sin / a.curvature - b.x + b.sin / b.curvature;
    const float dy = a.y + a.cos / a.curvature - b.y - b.cos / b.curvature;
    return (dx * dx + dy * dy) * square(outer / 0.25F);
  }

  /// As a piece of the same track, before or after a kink or a gap.
  HITWEAVE_FN float mismatch_as_piece(const Arc& arc, const Arc& better, const Offset& offset) const {
    constexpr float kKinkRadians = 0.25F;
    constexpr float kAcrossTheBeamCm = 25.0F;
    const float half_length = 0.5F * (arc.last_path - arc.first_path);
    const float beyond = max(better.first_path - offset.path, offset.path - better.last_path);
    if (beyond < 0.3F * half_length) return kNoMatch;
    // From afar the dips must agree. Pieces that lack one pass only if they cannot be two particles from the target.
    const bool lacks_dip = min(arc.n_stereo, better.n_stereo) < kHitsForDip;
    if (beyond > kAcrossTheBeamCm && !same_dip(arc, better, offset) &&
        !(lacks_dip && abs(perigee_of(*work.model, better.circle).distance) > 5.0F &&
          abs(perigee_of(*work.model, arc.circle).distance) > 5.0F))
      return kNoMatch;
    const float gap = max(beyond - half_length, 0.0F);
    const float kink = kKinkRadians / (1.0F + 0.1F * gap) + 3.0F * better.sigma_curvature * abs(offset.path);
    const float bend =
        0.02F + 0.5F * abs(better.circle.curvature) + 3.0F * (arc.sigma_curvature + better.sigma_curvature);
    return square(offset.distance / (0.3F + 0.6F * kink * beyond)) + square(offset.angle / kink) +
           square(offset.bend / bend);
  }

  HITWEAVE_FN static bool same_dip(const Arc& arc, const Arc& better, const Offset& offset) {
    const float leeway = 0.08F + 0.25F * abs(better.tan_dip) + 3.0F * (arc.sigma_tan_dip + better.sigma_tan_dip);
    return min(arc.n_stereo, better.n_stereo) >= kHitsForDip &&
           abs(offset.sense * arc.tan_dip - better.tan_dip) < leeway;
  }

  HITWEAVE_FN void operator()(int own) const {
    const ArcsInTime arcs{work};
    Arc& arc = arcs[own];
    float least = kNoMatch;
    int parent = own;
    const bool is_primary = leaves_target(arc);
    arc.parent = own;
    if (is_primary && arc.n_hits >= kWholeTrackHits && 1.6F * abs(arc.circle.curvature) < kWidestTurn) return;
    // An arc along a line of wires, or among a looper's many hits, can be fitted with a t0 that is far off.
    const bool is_unsure = arc.chi2 > 6.0F * to_float(arc.n_hits) || arc.sigma_t0 > 4.0F;
    arcs.around(own, is_unsure ? kUnsureLinkNs : kLinkNs, [&](int rank) {
      const Arc& other = arcs[rank];
      if (!outranks(other, arc)) return;
      // Two particles that leave the target back to back lie on one circle too.
      if (is_primary && leaves_target(other) && !climbs_slowly(other)) return;
      const Offset offset = offset_of(arc, other.circle);
      const float match = min(min(mismatch_as_turn(arc, other, offset), mismatch_as_piece(arc, other, offset)),
                              mismatch_as_nested(arc.circle, other.circle));
      if (match >= least) return;
      least = match;
      parent = rank;
    });
    arc.parent = parent;
    if (parent != own) atomic_or(arcs[parent].is_continued, 1);
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
