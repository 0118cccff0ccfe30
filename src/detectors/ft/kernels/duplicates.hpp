#pragma once

#include <cstdint>

#include "detectors/ft/kernels/event.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Ranks a station's lines and marks the duplicates: lines with almost no hit that a better line
/// does not have too. Each verdict looks at all lines, so none depends on another.
struct Duplicates {
  static constexpr const char* kName = "Duplicates";
  static constexpr int kThreads = 4;
  struct Shared {};
  Workspace work;

  static constexpr int kLeastOwnHits = 2;  // one could be noise beside a better line

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int group) const {
    const Event event(work, event_of(group));
    const int station = outer_station_of(group);
    AxialLine* lines = work.lines + event.first_segment(station);
    const int n_lines = event.counts.lines[station];

    team.for_each(n_lines, [&](int i) {
      AxialLine& line = lines[i];
      int rank = 0;
      std::uint32_t shared_layers = 0;
      for (int j = 0; j < n_lines; ++j) {
        const AxialLine& other = lines[j];
        if (other.score < line.score || (other.score == line.score && j >= i)) continue;
        ++rank;
        for (int layer = 0; layer < kViewLayers; ++layer) {
          const bool same = line.links[layer] != kNoLink && hit_of(line.links[layer]) == hit_of(other.links[layer]);
          shared_layers |= (same ? 1U : 0U) << layer;
        }
      }
      line.rank = static_cast<std::int16_t>(line.n_hits - count_bits(shared_layers) < kLeastOwnHits ? -1 : rank);
    });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
