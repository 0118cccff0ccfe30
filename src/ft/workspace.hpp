#pragma once

// The flat buffers of one slice of events, from input to result. All pointers are device pointers.

#include <cstdint>

#include "compute/prefix_sums_data.hpp"
#include "ft/layout.hpp"
#include "ft/model.hpp"

namespace hitweave::ft {

/// A usable hit. An event's hits are sorted by straw rank, from the event's input offset on.
struct alignas(16) Hit {
  float u, radius;
  float dz;      // from the centre of its station
  float weight;  // in pattern recognition: 1, or less once a track has a claim on it
  float variance, y_centre, y_reach;
  std::uint16_t row;  // among the event's input rows
  std::uint8_t layer_in_view;
  std::uint8_t on_line;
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
  int event;
  int links[kLayers];
};

struct EventCounts {
  int lines[kStations], kept_lines[kStations], segments[kStations];
  int candidates, followed;
  int first_fit, fits;
};

inline constexpr int kHitsPerLayer = 2;
inline constexpr int kTrackSlots = kLayers * kHitsPerLayer;
inline constexpr int kParameters = 5;
inline constexpr int kCorrelations = 10;

/// Fitted candidates, interleaved so that lanes store side by side.
struct FitBlock {
  int hit[kHitsPerLayer][kLayers][kWidestLanes];  // index in the event, or -1
  float u[kLayers][kWidestLanes], secant[kLayers][kWidestLanes];
  float parameter[kParameters][kWidestLanes], sigma[kParameters][kWidestLanes];
  float correlation[kCorrelations][kWidestLanes];
  float chi2[kWidestLanes], scattering_scale[kWidestLanes], quality[kWidestLanes];
  int n_hits[kWidestLanes], ndf[kWidestLanes];
};

/// Room for lines and segments, and for candidates, in proportion to an event's hits.
inline constexpr int kHitsPerSegment = 2;
inline constexpr int kHitsPerCandidate = 8;
inline constexpr int kSpareCandidates = 2;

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
  float *chi2, *scattering_scale;
  std::uint8_t *ndf, *n_hits, *stations;
};

struct TrackHitColumns {
  std::uint16_t* hit;
  float* residual;
};

struct Workspace {
  const Model* model;
  const int* rank_of_id;
  const Straw* straws;
  Input input;

  Hit* hits;
  int* first_hit;  // kLayers + 1 for each event: where each slot starts among the event's hits
  int* rank_of_row;
  std::uint32_t* per_hit;
  EventCounts* counts;
  Segment *lines, *kept_lines, *segments;
  Candidate* candidates;
  int candidate_limit;
  int *n_fits, *candidate_of_fit, *fit_of_track;
  FitBlock* fits;
  compute::PrefixSums track_rows, track_hit_rows;

  EventColumns events;
  TrackColumns tracks;
  TrackHitColumns track_hits;
};

}  // namespace hitweave::ft
