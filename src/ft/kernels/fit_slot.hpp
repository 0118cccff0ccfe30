#pragma once

#include "compute/kernel.hpp"
#include "ft/workspace.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

using FitBlock = FitBlockOf<kLanes>;

/// One candidate's place in the fit's buffers.
struct FitSlot {
  FitBlock& block;
  int lane;
  TrackHits& hits;

  HITWEAVE_FN FitSlot(const Workspace& work, int fit)
      : block(static_cast<FitBlock*>(work.fit_blocks)[fit / kLanes]), lane(fit % kLanes), hits(work.fit_hits[fit]) {}

  HITWEAVE_FN float& operator()(FitBlock::Value& value) const { return value[lane]; }
};

HITWEAVE_FN int degrees_of_freedom(const Model& model, int n_hits) {
  return n_hits - (model.has_field ? kParameters : kParameters - 1);
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
