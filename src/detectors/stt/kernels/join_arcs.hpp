#pragma once

#include "detectors/stt/kernels/hits_along.hpp"
#include "detectors/stt/kernels/order_arcs.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// The arc that begins another's track. Chains are cut, so that no result depends on hits far away in time.
HITWEAVE_FN int root_of(const ArcsInTime& arcs, int own) {
  int root = own;
  for (int step = 0; step < kMostLinks; ++step) root = arcs[root].parent;
  return arcs[root].parent == root ? root : own;
}

/// Runs `visit(arc)` for the arcs of a track, in order, but the one that begins it first.
template <class Visit>
HITWEAVE_FN void for_arcs_of(const ArcsInTime& arcs, int root, Visit visit) {
  visit(arcs[root]);
  if (arcs[root].is_continued == 0) return;
  arcs.around(root, kMostLinks * kUnsureLinkNs, [&](int rank) {
    if (rank != root && arcs[rank].parent != rank && root_of(arcs, rank) == root) visit(arcs[rank]);
  });
}

/// Counts the hits of each track, and picks the arc that describes it.
struct JoinArcs {
  static constexpr const char* kName = "LinkArcs";
  Workspace work;

  /// A looper slows down, so its first turn has its momentum: the one from the target, or else the widest good one.
  HITWEAVE_FN static float earliness(const Arc& arc) {
    constexpr int kEnoughHits = 18;
    constexpr float kWidestCm = 200.0F;
    if (arc.n_hits < kEnoughHits || arc.chi2 > 9.0F * to_float(arc.n_hits)) return 0.0F;
    return 1.0F / max(abs(arc.circle.curvature), 1.0F / kWidestCm);
  }

  HITWEAVE_FN void operator()(int own) const {
    const ArcsInTime arcs{work};
    int n_arcs = 0;
    int hits = 0;
    int stereo = 0;
    const Arc* speaker = &arcs[own];
    if (root_of(arcs, own) == own) {
      for_arcs_of(arcs, own, [&](const Arc& arc) {
        ++n_arcs;
        speaker = earliness(arc) > earliness(*speaker) ? &arc : speaker;
        hits += arc.n_hits;
        stereo += arc.n_stereo;
      });
    }
    Arc& arc = arcs[own];
    arc.n_arcs = hits >= work.model->cuts.min_track_hits ? n_arcs : 0;
    arc.speaker = static_cast<int>(speaker - work.arcs);
    arc.hypothesis = kOutward;
    const auto total = [&](Hypothesis h) {
      return fit_of(work, arc.speaker, h).cost + fit_of(work, arc.speaker, h).origin_cost;
    };
    if (may_be_slow_proton(*work.model, *speaker) && total(kProton) + 1.5F < total(kOutward)) arc.hypothesis = kProton;
    arc.n_track_hits = hits;
    arc.n_track_stereo = stereo;
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
