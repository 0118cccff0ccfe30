#pragma once

#include "detectors/straws/kernels/time_order.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// The arcs by t0, and in events by their claims.
struct ArcsInTime : straws::MarksInTime {
  Arc* arcs;
  const int* roots;

  HITWEAVE_FN explicit ArcsInTime(const Workspace& work)
      : MarksInTime(work, work.arc_marks), arcs(work.arcs), roots(work.roots) {}

  [[nodiscard]] HITWEAVE_FN Arc& operator[](int rank) const { return arcs[marks.in_time[rank].item]; }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
