#pragma once

#include "detectors/ft/kernels/residuals.hpp"
#include "detectors/ft/stream/retime.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Lists the crossings of a pass's tracks, while their fits are still there.
struct StreamResiduals {
  static constexpr const char* kName = "Residuals";
  Workspace work;

  HITWEAVE_FN void operator()(int fit) const {
    const Model& model = *work.model;
    const Trail& trail = work.trails[work.trail_of_fit[fit]];
    if (trail.first_hit < 0) return;
    Window window(work, trail.pivot);
    window.begin_at(arrival_at(model, trail, kFt34, 0.0F));
    const auto answer_of = [&](int entry) -> Answer {
      const int row = window.rows[entry];
      const int slot = work.layer_of_straw[work.slot[row]];
      const float time = window.time_of(entry) - arrival_at(model, trail, slot / kStationLayers, dz_of(model, slot));
      return {work.slot[row], straws::name_of_row(work, row, 0), max(drift_at(model, time).radius, 0.0F)};
    };
    const auto in_straw = [&](int slot, int straw) {
      Answer first{straw, straws::kSilent, 0.0F};
      window.near(slot, work.straws[straw].u, model.straw_radius, [&](int entry) {
        if (first.hit == straws::kSilent && answer_of(entry).straw == straw) first = answer_of(entry);
      });
      return first;
    };
    list_crossings(
        work, fit, trail.first_hit, [&](int i) { return answer_of(work.fit_hits[fit].hit[i]); }, in_straw);
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
