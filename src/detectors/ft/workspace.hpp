#pragma once

// The flat buffers of one slice of events, from input to result. All pointers are device pointers.

#include <cstdint>

#include "detectors/ft/layout.hpp"
#include "detectors/ft/model.hpp"
#include "detectors/straws/residuals.hpp"
#include "hitweave/kernel/by_size_data.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::ft {

/// The usable hits. An event's are sorted by straw rank, from the event's input offset on.
struct alignas(4 * sizeof(float)) HitValues {
  float u;
  float dz;      // from the centre of its station
  float weight;  // in pattern recognition: 1, or less once a line or a track has a claim on it
  float radius;
};

struct SortedHits {
  int room;
  HitValues* values;  // a CPU divides this memory into four columns; see kernels/event_hits.hpp
  int *slot, *y_span;
  std::uint16_t* row;  // among the event's input rows
};

/// A link is a hit's index in its event, doubled, plus 1 if the track passes the wire at larger x.
inline constexpr int kNoLink = -1;

/// A track at the centre of a station.
struct Guess {
  float x, y, tx, ty, qop;
};

/// How far from a guess the track may be: about four standard deviations.
struct Reach {
  float position[2], slope[2];  // by view
};

/// The ZOX projection of a track in FT12 or FT56.
struct AxialLine {
  Guess guess;
  float slope_error, score;
  std::int16_t links[kViewLayers];
  std::int16_t n_hits;
  std::int16_t rank;  // among the station's lines, or -1 for a duplicate
};

/// Such a line with a ZOY projection.
struct Segment {
  Guess guess;
  float slope_error[2];  // by view
  float score;
  std::int16_t links[kStationLayers];
  int n_hits;
  std::uint32_t best_match;
};

struct Candidate {
  Guess at[kStations];
  Reach reach;  // in the station that is searched next
  int n_hits[kStations];
  int segment[kStations];  // or -1
  float score;
  float mismatch;  // of its two segments, if it has two: 1 is the edge of their reach
  float kick;      // if it has one: how far q/p turns it between that and FT34, in GeV/c
  std::int16_t links[kLayers];
};

struct EventCounts {
  int lines[kStations], kept_lines[kStations], segments[kStations];
  int candidates, followed;
  int first_fit, fits;
};

inline constexpr int kParameters = 5;
inline constexpr int kCorrelations = 10;

/// The candidates that one set of lanes fits, interleaved so that the lanes load and store side by side. A GPU's
/// threads are far apart, so each moves a whole record at once.
template <int kWidth>
struct FitBlockOf {
  using Value = float[kWidth];
  static constexpr int kAlignment = sizeof(float) * (kWidth < 4 ? 4 : kWidth);

  /// A layer's hit says that the track is at wire + drift * secant; variance 0 is no hit.
  struct alignas(kAlignment) Measurement {
    Value wire, drift, variance, spare;
  };
  /// The smoothed track in a layer.
  struct alignas(kAlignment) Crossing {
    Value u, y, secant, spare;
  };

  // Going in.
  Measurement measured[kLayers];
  Value seed[kParameters];  // at the last stop of `seed_station`; each fit leaves its own track there
  int seed_station[kWidth];
  Value n_linked, looseness;

  // Coming out, with the state at FT1.
  Crossing crossings[kLayers];
  Value parameter[kParameters], sigma[kParameters], correlation[kCorrelations];
  Value chi2;
  int double_layers[kWidth];
};

/// What unbiased residuals need besides: in each layer, the variance of the smoothed track's u, and du/dz.
template <int kWidth>
struct FitErrorsOf {
  float variance[kLayers][kWidth], slope[kLayers][kWidth];
};

/// No track touches more than two straws in every layer.
inline constexpr int kMaxTrackHits = 2 * kLayers;

struct TrackHits {
  int count;
  float disagreement;  // the chi2 between hits of one layer
  float quality;
  int hit[kMaxTrackHits + kWidestLanes];
};

/// Room for lines and segments, and for candidates, in proportion to an event's hits.
inline constexpr int kHitsPerSegment = 2;
inline constexpr int kHitsPerCandidate = 8;
inline constexpr int kSpareCandidates = 8;

/// SelectTracks keeps no track that has less than one hit in this many to itself.
inline constexpr int kTrackHitsPerHit = 3;

struct TrackColumns {
  std::int8_t* charge;
  float *p, *z;
  float *parameter[kParameters], *sigma[kParameters], *correlation[kCorrelations];
  float *chi2, *looseness;
  float *z_exit, *exit[kParameters - 1];
  std::uint32_t* double_layers;
  std::uint8_t *ndf, *n_hits, *n_hits_in[kStations];
};

/// All that the result says of a track, as its last fit leaves it.
struct FittedTrack {
  float parameter[kParameters], sigma[kParameters], correlation[kCorrelations];
  float chi2, looseness;
  Guess exit;
  int last_station;
  int double_layers;
  int n_hits;
  std::uint32_t hits_by_station;  // a byte each
};

struct TrackHitColumns {
  std::uint16_t* hit;
  float* residual;
};

/// What the stages for events and those for a stream have in common.
struct Tracker {
  const Model* model;
  const Straw* straws;
  const physics::KickCell* kicks;
  FitBlockOf<kWidestLanes>* fit_blocks;   // each target divides them into blocks of its own width
  FitErrorsOf<kWidestLanes>* fit_errors;  // in step with those; null unless the residuals are asked for
  TrackHits* fit_hits;
  int* loosened_fits;
  TrackColumns tracks;
  straws::Residuals residuals;
};

struct Workspace : Tracker, straws::EventSort {
  SortedHits hits;
  EventCounts* counts;
  AxialLine *lines, *kept_lines;
  Segment* segments;
  Candidate* candidates;
  int candidate_limit;
  int* n_fits;
  // For the stations, for the candidates of Match, and for those of CircleSeeds.
  compute::SizeOrder stations, matched, seeded;
  int *ranked_fits, *fit_of_track;
  compute::PrefixSums track_rows, track_hit_rows;

  TrackHitColumns track_hits;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

/// Fits the first `*count` slots.
template <compute::Target kTarget>
void launch_fit(compute::Queue& queue, const Tracker& work, bool is_final, const int* count, int limit);

}  // namespace hitweave::ft
