#pragma once

// The flat buffers of one slice of events, from input to result. All pointers are device pointers.

#include <cstdint>

#include "compute/prefix_sums_data.hpp"
#include "ft/layout.hpp"
#include "ft/model.hpp"

namespace hitweave::ft {

/// The usable hits. An event's are sorted by straw rank, from the event's input offset on.
struct Hits {
  float *u, *radius;
  float* dz;      // from the centre of its station
  float* weight;  // in pattern recognition: 1, or less once a line or a track has a claim on it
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

/// A line in FT12 or FT56: at first its ZOX projection alone, then with ZOY.
struct Segment {
  Guess guess;
  float slope_error[2];  // by view
  float score;
  std::int16_t links[kStationLayers];
  std::int16_t n_hits;
  std::int16_t rank;  // among the station's lines, or -1 for a duplicate
  std::uint32_t best_match;
};

struct Candidate {
  Guess at[kStations];
  Reach reach;  // in the station that is searched next
  int n_hits[kStations];
  int segment[kStations];  // or -1
  float score;
  std::int16_t links[kLayers];
};

struct EventCounts {
  int lines[kStations], kept_lines[kStations], segments[kStations];
  int candidates, followed;
  int first_fit, fits;
};

inline constexpr int kParameters = 5;
inline constexpr int kCorrelations = 10;

/// The candidates that one set of lanes fits, interleaved so that the lanes load and store side by side.
template <int kWidth>
struct alignas(sizeof(float) * kWidth) FitBlockOf {
  using Value = float[kWidth];

  // Going in. A layer's hit says that the track is at wire + drift * secant; variance 0 is no hit.
  Value wire[kLayers], drift[kLayers], variance[kLayers];
  Value seed[kParameters];
  int seed_station[kWidth];
  Value n_linked, looseness;

  // Coming out: the smoothed track in each layer, and the state at FT1.
  Value u[kLayers], y[kLayers], secant[kLayers];
  Value parameter[kParameters], sigma[kParameters], correlation[kCorrelations];
  Value chi2;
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

struct Input {
  int n_events;
  const std::uint32_t* event_offsets;  // the first need not be 0; the columns start there
  const int* straw;
  const float* measurement;
  bool measures_time;
};

struct EventColumns {
  std::uint32_t* status;
  int *n_hits, *n_tracks, *n_unknown_straw, *n_bad_value, *n_masked, *n_repeated;
};

struct TrackColumns {
  std::int8_t* charge;
  float *p, *z;
  float *parameter[kParameters], *sigma[kParameters], *correlation[kCorrelations];
  float *chi2, *looseness;
  std::uint8_t *ndf, *n_hits, *n_hits_in[kStations];
};

struct TrackHitColumns {
  std::uint16_t* hit;
  float* residual;
};

struct Workspace {
  const Model* model;
  const int* entry_of_id;
  const Straw* straws;
  const float* time_offsets;
  Input input;

  Hits hits;
  int* first_hit;  // kLayers + 1 for each event: where each slot starts among the event's hits
  int* entry_of_row;
  std::uint32_t* per_hit;
  EventCounts* counts;
  Segment *lines, *kept_lines, *segments;
  Candidate* candidates;
  int candidate_limit;
  int *n_fits, *ranked_fits, *fit_of_track;
  void* fit_blocks;
  TrackHits* fit_hits;
  compute::PrefixSums track_rows, track_hit_rows;

  EventColumns events;
  TrackColumns tracks;
  TrackHitColumns track_hits;
};

}  // namespace hitweave::ft
