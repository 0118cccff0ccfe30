#pragma once

// Building a track candidate station by station.

#include "detectors/ft/kernels/road.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kLeastFt34Hits = 4;  // fewer lie on some curve by chance

/// Whether a candidate has enough in two stations to give a momentum.
HITWEAVE_FN bool is_viable(const Candidate& candidate) {
  return (candidate.segment[kFt12] >= 0 && candidate.segment[kFt56] >= 0) || candidate.n_hits[kFt34] >= kLeastFt34Hits;
}

/// Fills a candidate with the segments that it names, and with no other hits.
template <class Team>
HITWEAVE_FN void adopt_segments(const Team& team, const Event& event, Candidate& candidate) {
  for (int station = 0; station < kStations; ++station) {
    const int index = candidate.segment[station];
    const Segment* segment = event.segments(station) + max(index, 0);
    std::int16_t* links = candidate.links + station * kStationLayers;
    team.for_each(kStationLayers,
                  [&](int i) { links[i] = index < 0 ? static_cast<std::int16_t>(kNoLink) : segment->links[i]; });
    team.once([&] {
      candidate.n_hits[station] = index < 0 ? 0 : segment->n_hits;
      if (index >= 0) candidate.at[station] = segment->guess;
    });
  }
}

/// Looks for a candidate's hits in one view of a station, within its reach of where it is expected.
template <class Team, class Memory, class Hits>
HITWEAVE_FN void follow(const Team& team, Memory& memory, const Hits& hits, Candidate& candidate, int station,
                        int view) {
  // Stereo wires tell y only where x is known.
  if (view == kStereo && candidate.n_hits[station] == 0) return;
  const Guess guess = candidate.at[station];
  const Prior prior{candidate.reach.position[view], candidate.reach.slope[view], 0.0F};
  const Road road(team, memory, hits, station, view, guess, prior);
  const Line line = road.best_line(team, Anchors::even_one);
  constexpr float kMoreThanOneHit = 1.0F;  // a line's score
  if (!(line.score > kMoreThanOneHit)) return;
  const int n_hits = road.take_hits(team, line, candidate.links + station * kStationLayers + view * kViewLayers).layers;
  team.once([&] {
    candidate.at[station] = moved(guess, view, line);
    candidate.n_hits[station] += n_hits;
    candidate.score += line.score;
  });
}

template <class Team, class Memory, class Hits>
HITWEAVE_FN void follow_both_views(const Team& team, Memory& memory, const Hits& hits, Candidate& candidate,
                                   int station) {
  HITWEAVE_ROLLED
  for (int view = kAxial; view <= kStereo; ++view) follow(team, memory, hits, candidate, station, view);
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
