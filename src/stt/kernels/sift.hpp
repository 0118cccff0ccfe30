#pragma once

#include "compute/kernel.hpp"
#include "stt/kernels/surroundings.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Lets the segments go on that have most of their hits to themselves. That ends the clones of a block.
struct Sift {
  static constexpr const char* kName = "Sift";
  Workspace work;
  int pass;

  HITWEAVE_FN void operator()(int item) const {
    const Segment& segment = work.segments[item];
    const int* rows = BunchIndex(work, segment.seed.pivot.bunch).rows;
    int won = 0;
    for (int i = 0; i < segment.n_hits; ++i) won += work.claim[rows[segment.entries[i]]] == segment.claim ? 1 : 0;
    if (won >= kHitsPerCandidate && 2 * won >= segment.n_hits)
      work.survivors[atomic_add(work.counts->pass[pass].survivors, 1)] = item;
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
