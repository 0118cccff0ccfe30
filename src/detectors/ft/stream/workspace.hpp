#pragma once

// The flat buffers of one slice of a stream. All pointers are device pointers.

#include <cstdint>

#include "detectors/ft/workspace.hpp"
#include "detectors/straws/hits.hpp"
#include "detectors/straws/marks.hpp"

namespace hitweave::ft::stream {

/// A bunch's hits go by layer, and then by time. The index has a start for each of this many bins of time in a layer.
inline constexpr int kTimeBins = 32;
inline constexpr int kMaxBunchHits = kMaxEventHits;

struct Entries {
  float* u;
  int* y_span;
  int* tick;      // its low bits
  float* weight;  // 1, or kClaimed once a track has the hit
};

/// A hit in the first layer of an axial double layer, with the nearest in time of the hits in each of the two straws
/// behind it. `across` is 0 for none, which comes last.
struct alignas(16) Doublets {
  float across[2], later[2];
};

/// What two such hits say of their mean drift time, by how much later one is, and by how far their wires are apart
/// across the track.
struct DoubletTimes {
  static constexpr int kSteps = 64;
  struct Entry {
    std::uint8_t mean, sigma;  // in steps of `ns`
  };
  float per_ns, per_cm, ns;
  Entry entries[kSteps][kSteps];
};

/// One search, among the hits that earlier ones left.
struct Pass {
  float widest_turn;            // of a seed, from the direction in which the target sees its pivot
  int stations;                 // whose segments start tracks, a bit each
  int partners[kDoubleLayers];  // the axial double layers that end a seed which each one begins, likewise
};
inline constexpr int kPasses = 2;

struct Timing {
  DoubletTimes doublets;
  float longest_drift;
  Pass passes[kPasses];
};

/// The hit that a search starts from. Its times count from that hit's.
struct Pivot {
  int bunch, row;
};

/// A line in the ZOX projection of FT12 or FT56, and its t0.
struct Line {
  Pivot pivot;
  Guess guess;
  float t0, slope_error, score;
  std::int16_t links[kViewLayers];
};

/// A line goes on only if it has this many hits to itself, and has up to so many lines in y.
inline constexpr int kHitsPerLine = 3;
inline constexpr int kTrailsPerLine = 2;

/// A candidate for a track. A hit's drift begins at t0 + slowness * path, and later by what the path is longer than z.
struct Trail {
  Pivot pivot;
  Candidate candidate;
  float slope_errors[2];  // of its segment, by view
  int station;            // of that
  int choice;             // which of its line's trails it is
  float t0, slowness;
  float departure, sigma_departure;  // the t0 that is reported
  float detour[kStations];           // the path to each station, less its z
  std::uint64_t claim;
  int first_hit;  // among those of all tracks once it is accepted, and until then -1
};

struct FoundTrack {
  FittedTrack fitted;
  int first_hit;
};

struct FoundHit {
  int row;
  float residual;
};

struct PassCounts {
  int pivots, seeds, trails, fits;
};

struct Counts {
  PassCounts pass[kPasses];
  int tracks, track_hits;
};

struct Workspace : Tracker, straws::Hits {
  const Timing* timing;
  const std::uint8_t* layer_of_straw;  // its slot, by the straw's rank
  float collision_gap_ns;

  Entries entries;
  Doublets* doublets;  // for each row
  Counts* counts;
  Pivot* pivots;
  Line* lines;
  Trail* trails;
  int* trail_of_fit;
  int fit_limit;
  FoundTrack* found;
  FoundHit* found_hits;
  straws::Marks marks;
  straws::Marks known;     // in a chain, the collisions that are known so far
  straws::Marks reported;  // the tracks in the order of the result
  straws::TrackRows rows;

  double* t0;
  float* sigma_t0;
  std::int64_t *collision, *hit;
  float* residual;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

template <compute::Target kTarget>
void launch_phase(compute::Queue& queue, const Workspace& work, straws::Phase phase, int pass = 0);

}  // namespace hitweave::ft::stream

namespace hitweave::ft {

/// Events and streams go through stages of their own.
struct Workspaces {
  bool is_of_stream;
  Workspace events;
  stream::Workspace stream;
};

}  // namespace hitweave::ft
