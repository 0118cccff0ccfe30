#pragma once

#include "detectors/velo/tracks/fit_tracks.hpp"
#include "detectors/velo/tracks/sort_hits.hpp"
#include "detectors/velo/tracks/triplets.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// The first pass keeps only tracks that are beyond doubt. Raising the second's score gives fewer ghosts, and loses
/// short secondaries.
inline constexpr float kLeastFirstScore = 18.0F;
inline constexpr float kLeastSecondScore = 9.5F;

/// A station gets a bin in phi for so many hits of the event, which makes three bins for each of its own.
inline constexpr int kHitsPerBin = 8;
inline constexpr int kFewestBins = 4;
inline constexpr int kMostBins = 1023;

/// From an event's hits to its fitted tracks. The second pass searches what the first has left. Those hits
/// are sparser, so the nearest ones in phi reach further, to the tracks that do not point at the beam.
struct FindTracks {
  static constexpr const char* kName = "FindTracks";
  static constexpr int kThreads = 256;

  /// Narrow teams on a GPU would be too few if each had much shared memory.
  static constexpr int kSharedWords = kOnGpu && !kTeamsMayBeWide ? 1024 : 11400;
  struct Shared {
    Tally tally;
    int listed;
    Layout layout;
    int all_ranges[Pool::kRanges], free_ranges[Pool::kRanges];
    int words[kSharedWords];
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN int search(const Team& team, Shared& shared, Event event) const {
    team.for_each(kModules, [&](int module) {
      shared.layout.module_z[module] = work.layout->module_z[module];
      shared.layout.live_sensors[module] = work.layout->live_sensors[module];
      shared.layout.neighbours[module] = work.layout->neighbours[module];
    });
    const Pool all = pool_of(team, event, event.hits, event.n_hits, nullptr, shared.all_ranges);
    const int n_twins = list_twins(team, event);
    const int room = (event.n_hits + kWidestLanes) / 2;
    int n_tracks = 0;
    int earlier = 0;
    HITWEAVE_ROLLED
    for (int pass = 0; pass < kPasses; ++pass) {
      const Pool pool = pass == 0 ? all : pool_of_free_hits(team, event, shared.free_ranges);
      if (pass == 0) {
        find_triplets<NearPartners>(team, shared.layout, event, pool);
      } else {
        find_triplets<FarPartners>(team, shared.layout, event, pool);
      }
      const int chains = chain_triplets(team, event, pool, room);
      if (chains > room) team.once([&] { shared.tally.status |= status::kTooComplex; });
      const int count = min(chains, room);
      Follower(shared.layout, event, all).follow(team, count);
      const float least_score = pass == 0 ? kLeastFirstScore : kLeastSecondScore;
      n_tracks += Contest(event, count, pass).choose(team, n_twins, least_score, earlier, event.tracks + n_tracks);
      earlier += count;
      event.candidates += count;
    }
    return n_tracks;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const int first = first_row(work.input, index);
    const int rows = first_row(work.input, index + 1) - first;
    const int room = static_cast<int>(work.room_offsets[index + 1] - work.room_offsets[index]);
    const bool fits = rows <= min(room, kMostHits);
    team.once([&] { shared.tally = {0, 0, fits ? 0 : status::kTooManyHits}; });
    Event event{buffers_of(work, index), 0, 0, &shared.listed};
    if (fits) {
      const HitSorter sorter(work, event, first, rows);
      if (work.reads_table) sorter.count_unusable(team, shared.tally);
      event.bins = clamp((rows - shared.tally.bad - shared.tally.masked) / kHitsPerBin, kFewestBins, kMostBins);
      move_into(shared.words, kSharedWords, rows, event.cell_words(), event);
      event.n_hits = sorter.sort(team, shared.tally);
    }
    const int n_tracks = event.n_hits >= 3 ? search(team, shared, event) : 0;

    // The search is done with the shared memory.
    int* const lists = kTrackHitsPerRow * event.n_hits <= kSharedWords ? shared.words : event.track_hits;
    const int n_track_hits = TrackFit(event, lists).fit_all(team, n_tracks);
    if (work.track_hit != nullptr)
      team.for_each(n_track_hits, [&](int i) { event.track_hits[i] = event.row[lists[i]]; });
    team.once([&] {
      const EventColumns& out = work.events;
      const Tally& tally = shared.tally;
      out.n_tracks[index] = n_tracks;
      work.n_track_hits[index] = n_track_hits;
      out.status[index] =
          (work.reads_table ? 0 : out.status[index]) | tally.status | (tally.bad > 0 ? status::kBadHits : 0);
      // A table that is not needed gets no prefix sums, and stays empty.
      if (index == 0) *work.track_hit_rows.total = *work.covariance_rows.total = *work.vertex_rows.total = 0;
      if (!work.reads_table) return;
      out.n_hits[index] = rows;
      out.n_bad_value[index] = tally.bad;
      out.n_masked[index] = tally.masked;
    });
  }
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
