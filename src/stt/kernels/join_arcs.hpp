#pragma once

#include "compute/kernel.hpp"
#include "stt/kernels/order_arcs.hpp"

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

/// Counts the hits of each track.
struct JoinArcs {
  static constexpr const char* kName = "LinkArcs";
  Workspace work;

  HITWEAVE_FN void operator()(int own) const {
    const ArcsInTime arcs{work};
    int n_arcs = 0;
    int hits = 0;
    int stereo = 0;
    if (root_of(arcs, own) == own) {
      for_arcs_of(arcs, own, [&](const Arc& arc) {
        ++n_arcs;
        hits += arc.n_hits;
        stereo += arc.n_stereo;
      });
    }
    Arc& arc = arcs[own];
    arc.n_arcs = hits >= work.model->cuts.min_track_hits ? n_arcs : 0;
    arc.n_track_hits = hits;
    arc.n_track_stereo = stereo;
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
