#pragma once

// Building a track candidate station by station.

#include "compute/kernel.hpp"
#include "ft/kernels/road.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Fills a candidate with the segments that it names, and with no other hits.
template <class Team>
HITWEAVE_FN void adopt_segments(const Team& team, const Event& event, Candidate& candidate) {
  team.for_each(kLayers, [&](int slot) {
    const int station = slot / kStationLayers;
    const int index = candidate.segment[station];
    const Segment* segment = index < 0 ? nullptr : event.segments(station) + index;
    candidate.links[slot] = index < 0 ? kNoLink : segment->links[slot % kStationLayers];
    if (slot % kStationLayers != 0) return;
    candidate.n_hits[station] = index < 0 ? 0 : segment->n_hits;
    if (station != kFt34) candidate.at[station] = index < 0 ? Guess{} : segment->guess;
  });
}

/// Looks for a candidate's hits in one view of a station, within its reach of where it is expected.
template <class Team>
HITWEAVE_FN void follow(const Team& team, RoadMemory& memory, const Event& event, Candidate& candidate, int station,
                        int view) {
  // Stereo wires tell y only where x is known.
  if (view == kStereo && candidate.n_hits[station] == 0) return;
  const Guess guess = candidate.at[station];
  const Prior prior{candidate.reach.position[view], candidate.reach.slope[view], 0.0F};
  const Road road(team, memory, event, station, view, guess, prior);
  const Line line = road.best_line(team, true);
  constexpr float kMoreThanOneHit = 1.0F;
  if (!(line.score > kMoreThanOneHit)) return;
  const int n_hits = road.take_hits(team, line, candidate.links + station * kStationLayers + view * kViewLayers);
  team.once([&] {
    candidate.at[station] = moved(guess, view, line);
    candidate.n_hits[station] += n_hits;
    candidate.score += line.score;
  });
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
