#pragma once

#include <cstdint>

#include "detectors/ft/kernels/write_tracks.hpp"
#include "detectors/ft/stream/workspace.hpp"
#include "detectors/straws/kernels/track_rows.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

struct WriteTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    const straws::Marks& marks = work.reported;
    const straws::MarksInTime in_time(work, marks);
    const int first = marks.of_bunch.starts[bunch];
    const int count = marks.of_bunch.sizes[bunch];
    team.for_each(work.t0 != nullptr ? count : 0, [&](int i) {
      const straws::Mark& mark = in_time[first + i];
      const int row = work.rows.of_mark[first + i].row;
      if (row < 0) return;
      write_track(work, work.found[mark.item].fitted, row);
      if (work.residuals.is_needed) work.residuals.spans[row] = {work.found[mark.item].first_hit, mark.n_hits};
      work.t0[row] = straws::ns_of(mark.t0);
      work.sigma_t0[row] = mark.sigma_t0;
      work.collision[row] = straws::begins_collision(in_time, first + i, work.collision_gap_ns) ? 1 : 0;
    });
    for (int rank = first; rank < first + count && work.hit != nullptr; ++rank) {
      const straws::Placement placement = work.rows.of_mark[rank];
      team.for_each(placement.row < 0 ? 0 : in_time[rank].n_hits, [&](int i) {
        const FoundHit hit = work.found_hits[work.found[in_time[rank].item].first_hit + i];
        work.hit[placement.first_hit + i] = straws::name_of_row(work, hit.row, 0);
        work.residual[placement.first_hit + i] = hit.residual;
      });
    }
    if (bunch == 0) team.once([&] { straws::write_counts(work, 0); });
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
