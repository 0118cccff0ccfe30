#pragma once

#include <cstdint>

#include "detectors/stt/kernels/drift.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

struct PlaceArcs {
  static constexpr const char* kName = "OrderArcs";
  Workspace work;

  HITWEAVE_FN void operator()(int item) const {
    const Arc& arc = work.arcs[item];
    work.arcs_by_bunch[work.arc_rows.starts[arc.bunch] + arc.place] = {arc.t0, arc.claim};
  }
};

/// Sorts the arcs by t0, and in events by their claims. Only those of nearby bunches can be out of order.
struct OrderArcs {
  static constexpr const char* kName = "OrderArcs";
  Workspace work;

  HITWEAVE_FN void operator()(int item) const {
    const Arc& arc = work.arcs[item];
    const BunchHeader& home = work.bunches[arc.bunch];
    const int span = 2 * work.model->coincidence;
    int rank = work.arc_rows.starts[home.first_near];
    for (int bunch = home.first_near; bunch < home.last_near; ++bunch) {
      const int count = work.arc_rows.sizes[bunch];
      const TimeSpan core = work.bunches[bunch].core;
      if (count == 0 || (is_stream(work) && (core.first - span) * kFinePerTick > arc.t0)) continue;
      if (is_stream(work) && (core.last + span) * kFinePerTick < arc.t0) {
        rank += count;
        continue;
      }
      const ArcKey* others = work.arcs_by_bunch + work.arc_rows.starts[bunch];
      rank += rank_among(count, [&](int i) {
        return others[i].t0 < arc.t0 || (others[i].t0 == arc.t0 && others[i].claim > arc.claim);
      });
    }
    work.arcs_by_time[rank] = item;
  }
};

/// The arcs in that order.
struct ArcsInTime {
  const Workspace& work;

  [[nodiscard]] HITWEAVE_FN Arc& operator[](int rank) const { return work.arcs[work.arcs_by_time[rank]]; }

  /// Whether an arc exists, is of the same event as `arc`, and has a t0 within `ns` of its own.
  [[nodiscard]] HITWEAVE_FN bool is_near(int rank, const Arc& arc, int ns) const {
    if (rank < 0 || rank >= work.counts->arcs) return false;
    const Arc& other = (*this)[rank];
    if (!is_stream(work)) return other.bunch == arc.bunch;
    return max(other.t0 - arc.t0, arc.t0 - other.t0) <= std::int64_t{ns} * kFineTicksPerNs;
  }

  /// Runs `visit(rank)` for the arcs that are near one in that sense, in order, itself included.
  template <class Visit>
  HITWEAVE_FN void around(int own, int ns, Visit visit) const {
    const Arc& arc = (*this)[own];
    int rank = own;
    while (is_near(rank - 1, arc, ns)) --rank;
    for (; is_near(rank, arc, ns); ++rank) visit(rank);
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
