#pragma once

#include "detectors/velo/tracks/choose.hpp"
#include "detectors/velo/tracks/sort_hits.hpp"
#include "detectors/velo/tracks/triplets.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// The first pass keeps only tracks that are beyond doubt. Raising the second's score gives fewer ghosts, and loses
/// short secondaries.
inline constexpr float kLeastFirstScore = 18.0F;
inline constexpr float kLeastSecondScore = 9.5F;

/// The second pass tries each hit with so many in the next station, and in the one after.
inline constexpr int kNearestOfNext = 8;
inline constexpr int kNearestBeyond = 2;

/// A station gets a bin in phi for so many hits of the event, which makes three bins for each of its own.
inline constexpr int kHitsPerBin = 8;
inline constexpr int kFewestBins = 4;
inline constexpr int kMostBins = 1023;

/// From an event's hits to its tracks' lists of hits. The second pass searches what the first has left. Those hits
/// are sparser, so the nearest ones in phi reach further, to the tracks that do not point at the beam.
struct FindTracks {
  static constexpr const char* kName = "FindTracks";
  static constexpr int kThreads = 128;
  struct Shared {
    Tally tally;
    int all_ranges[Pool::kRanges], free_ranges[Pool::kRanges];
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN int search(const Team& team, Shared& shared, const Event& event) const {
    const Pool all = pool_of(team, event, event.hits, event.n_hits, nullptr, shared.all_ranges);
    const int n_twins = list_twins(team, event);
    const int room = (event.n_hits + kWidestLanes) / 2;
    int n_tracks = 0;
    HITWEAVE_ROLLED
    for (int pass = 0; pass < kPasses; ++pass) {
      const Pool pool = pass == 0 ? all : pool_of_free_hits(team, event, shared.free_ranges);
      if (pass == 0) {
        find_triplets<kNearest, 0>(team, *work.layout, event, pool);
      } else {
        find_triplets<kNearestOfNext, kNearestBeyond>(team, *work.layout, event, pool);
      }
      const int chains = chain_triplets(team, event, pool, room);
      if (chains > room) team.once([&] { shared.tally.status |= status::kTooComplex; });
      Follower(*work.layout, event, all).follow(team, min(chains, room));
      n_tracks += Contest(event, min(chains, room), pass)
                      .choose(team, n_twins, pass == 0 ? kLeastFirstScore : kLeastSecondScore, n_tracks);
    }
    return n_tracks;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const int first = first_row(work.input, index);
    const int rows = first_row(work.input, index + 1) - first;
    const int room = static_cast<int>(work.room_offsets[index + 1] - work.room_offsets[index]);
    Event event{buffers_of(work, index), 0, clamp(rows / kHitsPerBin, kFewestBins, kMostBins)};
    const bool fits = rows <= min(room, kMostHits);
    team.once([&] { shared.tally = {0, 0, fits ? 0 : status::kTooManyHits}; });
    if (fits) event.n_hits = HitSorter(work, event, first, rows).sort(team, shared.tally);
    const int n_tracks = event.n_hits >= 3 ? search(team, shared, event) : 0;
    const auto n_track_hits = team.sum(n_tracks, [&](int track) { return count_hits(event.tracks[track]); });
    team.once([&] {
      const EventColumns& out = work.events;
      const Tally& tally = shared.tally;
      out.n_tracks[index] = n_tracks;
      work.n_track_hits[index] = static_cast<int>(n_track_hits);
      out.status[index] =
          (work.reads_table ? 0 : out.status[index]) | tally.status | (tally.bad > 0 ? status::kBadHits : 0);
      if (!work.reads_table) return;
      out.n_hits[index] = rows;
      out.n_bad_value[index] = tally.bad;
      out.n_masked[index] = tally.masked;
    });
  }
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
