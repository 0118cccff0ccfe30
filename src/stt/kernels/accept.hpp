#pragma once

#include "compute/kernel.hpp"
#include "stt/kernels/surroundings.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Keeps the arcs that won most of their hits, and takes those hits out of the search.
struct Accept {
  static constexpr const char* kName = "Accept";
  Workspace work;

  HITWEAVE_FN void operator()(int item) const {
    const Candidate& candidate = work.candidates[item];
    if (candidate.arc.n_hits == 0) return;
    Arc arc = candidate.arc;
    const int* rows = BunchIndex(work, arc.bunch).rows;
    const auto is_won = [&](int i) { return work.claim[rows[candidate.hits[i].entry]] == arc.claim; };
    int won = 0;
    for (int i = 0; i < arc.n_hits; ++i) won += is_won(i) ? 1 : 0;
    if (won < kMinArcHits || 4 * won < 3 * arc.n_hits) return;

    BunchHeader& bunch = work.bunches[arc.bunch];
    arc.first_hit = bunch.first_entry + atomic_add(bunch.n_arc_hits, won);
    ArcHit* out = work.arc_hits + arc.first_hit;
    int n_stereo = 0;
    for (int i = 0; i < arc.n_hits; ++i) {
      if (!is_won(i)) continue;
      work.state[rows[candidate.hits[i].entry]] = kTaken;
      *out++ = candidate.hits[i];
      n_stereo += i >= arc.n_hits - arc.n_stereo ? 1 : 0;
    }
    arc.n_hits = won;
    arc.n_stereo = n_stereo;
    arc.is_continued = 0;
    arc.place = atomic_add(work.arc_rows.sizes[arc.bunch], 1);
    work.arcs[atomic_add(work.counts->arcs, 1)] = arc;
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
