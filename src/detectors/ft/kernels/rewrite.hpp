#pragma once

#include "detectors/ft/kernels/event.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Packs the lines that are no duplicates, best first, so that good lines choose their stereo hits first.
struct Rewrite {
  static constexpr const char* kName = "Rewrite";
  static constexpr int kThreads = 4;
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int group) const {
    const Event event(work, event_of(group));
    const int station = outer_station_of(group);
    const AxialLine* lines = work.lines + event.first_segment(station);
    AxialLine* kept = work.kept_lines + event.first_segment(station);
    const int n_lines = event.counts.lines[station];

    const auto n_kept = team.sum(n_lines, [&](int i) {
      if (lines[i].rank < 0) return 0;
      kept[rank_among(n_lines, [&](int j) { return lines[j].rank >= 0 && lines[j].rank < lines[i].rank; })] = lines[i];
      return 1;
    });
    team.once([&] { event.counts.kept_lines[station] = static_cast<int>(n_kept); });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
