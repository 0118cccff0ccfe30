#pragma once

// One event's share of the workspace.

#include "detectors/straws/planes/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

struct Event {
  int offset;
  Hit* hits;
  const int* first_hit;
  int n_hits;
  EventState& state;

  HITWEAVE_FN Event(const Workspace& work, int event)
      : offset(first_row(work.input, event)),
        hits(work.hits + offset),
        first_hit(work.first_hit + event * (work.n_layers + 1)),
        n_hits(first_hit[work.n_layers]),
        state(work.states[event]) {}

  [[nodiscard]] HITWEAVE_FN int first_track() const { return offset / kHitsPerTrack; }
  [[nodiscard]] HITWEAVE_FN int first_track_hit() const { return offset * kTrackHitsPerHit; }
};

HITWEAVE_FN const Basis& basis_of(const Model& model, int pass) { return model.bases[model.passes[pass].basis]; }

/// The u of a wire, as a track with this slope and this v sees it.
HITWEAVE_FN float wire_u(const Straw& straw, float v, float slope) {
  return less_product(fused(straw.lean, v, straw.u), straw.depth, slope);
}

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
