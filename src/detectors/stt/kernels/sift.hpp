#pragma once

#include "detectors/stt/kernels/surroundings.hpp"
#include "detectors/stt/kernels/work_list.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Keeps the segments that have most of their hits to themselves. That removes the clones within a block.
struct Sift {
  static constexpr const char* kName = "Sift";
  Workspace work;

  HITWEAVE_FN void operator()(int item) const {
    const Segment& segment = work.segments[item];
    prepare_bunch(work, segment.seed.pivot.bunch, work.segments[max(item - 1, 0)].seed.pivot.bunch,
                  {false, false, true});
    const int* rows = BunchIndex(work, segment.seed.pivot.bunch).rows;
    int won = 0;
    for (int i = 0; i < segment.n_hits; ++i) won += work.claim[rows[segment.entries[i]]] == segment.claim ? 1 : 0;
    if (won < kHitsPerCandidate || 2 * won < segment.n_hits) return;
    // Curved tracks run along more straws, and where the segment's road was crowded, so is the arc's.
    constexpr float kHitsPerCurvature = 150;  // cm
    const int load = segment.n_road_hits - segment.n_hits + truncate(kHitsPerCurvature * abs(segment.circle.curvature));
    push(work.survivors, load, item);
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
