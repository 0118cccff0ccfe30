#pragma once

#include <cstdint>

#include "detectors/stt/kernels/drift.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Gives each hit of an event its slot, and its radius in place of a time.
struct CheckEvents {
  static constexpr const char* kName = "CheckHits";
  struct Shared {};
  Workspace work;

  /// Negative if the row's value is unusable.
  [[nodiscard]] HITWEAVE_FN float radius_of(int row, int slot) const {
    constexpr float kLeeway = 0.1F;  // for the resolution
    const Model& model = *work.model;
    const float value = work.input.drift[row];
    if (work.input.measure == Measure::radius) return value <= (1 + kLeeway) * model.straw_radius ? value : -1.0F;
    const float time = value - work.time_offsets[slot];
    const float longest = model.drift.longest_ns;
    if (!(time >= -kLeeway * longest && time <= (1 + kLeeway) * longest)) return -1.0F;
    return clamp(drift_at(model.drift, time).radius, 0.0F, model.straw_radius);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const int first = first_row(work.input, event);
    const int last = first_row(work.input, event + 1);
    const float ticks_per_cm = kTicksPerNs / work.model->straight_drift.cm_per_ns[0];
    team.once([&] {
      work.tallies[event] = {};
      work.bunches[event] = {first, last, 0, 0, event, event + 1, {0, 0}, 0};
    });
    const auto hits = team.sum(last - first, [&](int i) {
      int slot = straws::slot_in(work.wiring, work.input.channel[first + i]);
      const float radius = slot >= 0 ? radius_of(first + i, slot) : 0.0F;
      const bool usable = radius >= 0.0F;
      slot = usable ? slot : straws::kBadValue;
      straws::admit(work, first + i, slot, usable ? truncate(radius * ticks_per_cm + 0.5F) : 0);
      straws::count_set_aside(slot, &work.tallies[event]);
      return slot != straws::kOfOtherPart ? 1 : 0;
    });
    team.once([&] { work.tallies[event].hits = static_cast<int>(hits); });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
