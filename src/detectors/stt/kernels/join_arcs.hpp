#pragma once

#include "detectors/stt/kernels/direction.hpp"
#include "detectors/stt/kernels/order_arcs.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kNoTrack = -1;

/// Finds the arc that begins each one's track. Chains are cut, so that no result depends on hits far away in time.
struct FindRoots {
  static constexpr const char* kName = "LinkArcs";
  Workspace work;

  HITWEAVE_FN void operator()(int own) const {
    const ArcsInTime arcs{work};
    int root = own;
    for (int step = 0; step < kMostLinks; ++step) root = arcs[root].parent;
    root = work.roots[own] = arcs[root].parent == root ? root : kNoTrack;
    if (root == own || root == kNoTrack) return;
    atomic_min(arcs[root].first_member, own);
    atomic_add(arcs[root].n_members, 1);
  }
};

/// Runs `visit(arc)` for the arcs of a track, in order, but the one that begins it first.
template <class Visit>
HITWEAVE_FN void for_arcs_of(const ArcsInTime& arcs, int root, Visit visit) {
  const Arc& first = arcs[root];
  visit(first);
  for (int rank = first.first_member, left = first.n_members; left > 0; ++rank) {
    if (rank == root || arcs.roots[rank] != root) continue;
    visit(arcs[rank]);
    --left;
  }
}

/// Counts the hits of each track, finds its direction, and picks the arc and the hypothesis that describe it.
struct JoinArcs {
  static constexpr const char* kName = "LinkArcs";
  Workspace work;

  HITWEAVE_FN static float radius_if_long(const Arc& arc) {
    return arc.n_hits < kLongArcHits ? 0.0F : 1.0F / max(abs(arc.circle.curvature), kLeastCurvature);
  }

  [[nodiscard]] HITWEAVE_FN Hypothesis sense_of(const Arc& arc, bool is_positive) const {
    return may_fly_inward(arc) && is_negative_outward(*work.model, arc.circle.curvature) == is_positive ? kInward
                                                                                                        : kOutward;
  }

  /// A looper slows down, so its first turn has its momentum: the one from the target, or else the widest clean one.
  [[nodiscard]] HITWEAVE_FN float earliness(const Arc& arc, bool is_positive) const {
    constexpr float kWidestCm = 200;
    constexpr float kFromTarget = 1.15F;  // about what a turn loses
    constexpr float kWithDip = 1.3F;      // an arc without one is less likely to stay on one turn
    constexpr float kLeastCleanness = 0.2F;
    if (cleanness(work, arc) < kLeastCleanness) return 0.0F;
    const bool is_from_target = arc.n_stereo > 0 && fit_of(work, arc, sense_of(arc, is_positive)).is_tied;
    return min(radius_if_long(arc), kWidestCm) * (is_from_target ? kFromTarget : 1.0F) *
           (arc.n_stereo >= kHitsForDip ? kWithDip : 1.0F);
  }

  /// Chooses between a light particle and a proton. The error of the curvature covers the other one, by its chance.
  HITWEAVE_FN void weigh_masses(const Arc& speaker, Arc& root) const {
    constexpr float kProtonCost = 1.5F;    // -2 ln of the odds that a slow, positive track is one
    constexpr float kShareOfDoubt = 0.5F;  // all of it would make the errors of most pions too large
    const ArcFit& light = fit_of(work, speaker, root.hypothesis);
    const ArcFit& proton = fit_of(work, speaker, kProton);
    const float gain = light.cost + light.origin_cost - proton.cost - proton.origin_cost - kProtonCost;
    if (gain > 0.0F) root.hypothesis = kProton;
    const float other_variance = gain > 0.0F ? 0.0F : square(proton.sigma[kCurvature]);
    root.curvature_doubt += kShareOfDoubt * math::chance_of(-0.5F * abs(gain)) *
                            (square(light.parameter[kCurvature] - proton.parameter[kCurvature]) + other_variance);
  }

  HITWEAVE_FN void describe(int own) const {
    constexpr float kTurnLoses = 0.08F;  // of its momentum
    const ArcsInTime arcs{work};
    Arc& root = arcs[own];
    float widest = 0.0F;
    for_arcs_of(arcs, own, [&](const Arc& arc) { widest = max(widest, radius_if_long(arc)); });
    DirectionClues clues(work, widest);
    for_arcs_of(arcs, own, [&](const Arc& arc) { clues.add(arc); });
    const float log_odds = clues.log_odds();
    const bool is_positive =
        log_odds == 0.0F ? !is_negative_outward(*work.model, root.circle.curvature) : log_odds > 0.0F;

    const Arc* speaker = &root;
    for_arcs_of(arcs, own, [&](const Arc& arc) {
      if (&arc != &root && earliness(arc, is_positive) > earliness(*speaker, is_positive)) speaker = &arc;
    });
    root.speaker = static_cast<int>(speaker - work.arcs);
    root.hypothesis = sense_of(*speaker, is_positive);
    root.direction_chance = may_fly_inward(*speaker) ? math::chance_of(abs(log_odds)) : 1.0F;
    // The arc that describes a looper may be one of its later turns, unless it leaves the target.
    const ArcFit& fit = fit_of(work, *speaker, root.hypothesis);
    const bool may_be_later = root.n_arcs > 1 && may_fly_inward(*speaker) && !(fit.is_tied && speaker->n_stereo > 0);
    root.curvature_doubt = may_be_later ? square(kTurnLoses * fit.parameter[kCurvature]) : 0.0F;
    const bool speaks_as_positive =
        is_negative_outward(*work.model, speaker->circle.curvature) == (root.hypothesis == kInward);
    if (speaks_as_positive && may_be_slow_proton(*work.model, *speaker)) weigh_masses(*speaker, root);
  }

  /// An arc on its own that fits this badly is made of several particles' hits.
  [[nodiscard]] HITWEAVE_FN bool is_patchwork(const Arc& arc) const {
    constexpr int kShortArcHits = 10;
    constexpr float kShareIfShort = 1.0F / 3;
    return chi2_per_ndf(work, arc) >
           work.model->cuts.max_chi2_per_ndf * (arc.n_hits < kShortArcHits ? kShareIfShort : 1.0F);
  }

  HITWEAVE_FN void operator()(int own) const {
    constexpr int kLooperHits = 100;  // so many make a looper of its own, whatever it lies among
    const ArcsInTime arcs{work};
    Arc& arc = arcs[own];
    int n_arcs = 0;
    int hits = 0;
    int stereo = 0;
    if (work.roots[own] == own) {
      for_arcs_of(arcs, own, [&](const Arc& part) {
        ++n_arcs;
        hits += part.n_hits;
        stereo += part.n_stereo;
      });
    }
    arc.n_arcs = hits < work.model->cuts.min_track_hits || (arc.is_debris && hits < kLooperHits) ||
                         (n_arcs == 1 && is_patchwork(arc))
                     ? 0
                     : n_arcs;
    arc.rank = own;
    work.arc_marks.in_time[own].n_hits = arc.n_arcs > 0 ? hits : 0;
    arc.n_track_hits = hits;
    arc.n_track_stereo = stereo;
    if (arc.n_arcs > 0) describe(own);
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
