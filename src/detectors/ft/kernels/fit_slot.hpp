#pragma once

#include "detectors/ft/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

using FitBlock = FitBlockOf<kLanes>;
using FitErrors = FitErrorsOf<kLanes>;

HITWEAVE_FN FitErrors& errors_of(const Tracker& work, int fit) {
  return reinterpret_cast<FitErrors*>(work.fit_errors)[fit / kLanes];
}

/// One candidate's place in the fit's buffers.
struct FitSlot {
  FitBlock& block;
  int lane;
  TrackHits& hits;

  HITWEAVE_FN FitSlot(const Tracker& work, int fit)
      : block(reinterpret_cast<FitBlock*>(work.fit_blocks)[fit / kLanes]),
        lane(fit % kLanes),
        hits(work.fit_hits[fit]) {}

  HITWEAVE_FN float& operator()(FitBlock::Value& value) const { return value[lane]; }

  HITWEAVE_FN void measure(int slot, float wire, float drift, float variance) const {
    FitBlock::Measurement& own = block.measured[slot];
    if constexpr (kOnGpu) {
      own = {{wire}, {drift}, {variance}, {}};
    } else {
      own.wire[lane] = wire;
      own.drift[lane] = drift;
      own.variance[lane] = variance;
    }
  }

  /// A GPU would have to read a record to change a part of it.
  HITWEAVE_FN void forget(int slot) const {
    if constexpr (kOnGpu) return measure(slot, 0.0F, 0.0F, 0.0F);
    block.measured[slot].variance[lane] = 0.0F;
  }
};

/// A GPU writes the whole record at once.
HITWEAVE_FN void put(FitBlock::Crossing& crossing, Floats u, Floats y, Floats secant) {
  FitBlock::Crossing whole{};
  FitBlock::Crossing& to = kOnGpu ? whole : crossing;
  store(to.u, u);
  store(to.y, y);
  store(to.secant, secant);
  if constexpr (kOnGpu) crossing = whole;
}

HITWEAVE_FN int degrees_of_freedom(const Model& model, int n_hits) {
  return n_hits - (model.has_field ? kParameters : kParameters - 1);
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
