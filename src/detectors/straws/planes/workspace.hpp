#pragma once

// The flat buffers of one slice of events, from input to result. All pointers are device pointers.

#include <cstdint>

#include "detectors/straws/planes/model.hpp"
#include "detectors/straws/residuals.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::straws::planes {

template <class Number>
struct LineOf {
  Number at[kParameters];
};

/// A usable hit. An event's are sorted by layer and u, from the event's input offset on.
struct alignas(32) Hit {
  Straw straw;
  float radius;
  int layer;
  int is_free;
};

/// A run of neighbouring hits in a module. The track is at u, with a variance of `firm` + `sway` * slope^2.
struct Clusters {
  float *u, *firm, *sway;
  float* layers;  // how many of the module's have a hit in it

  // Of a cluster of two hits, one in each layer: how far the back wire is from the front one, and the sum and the
  // difference of their radii. Others have a sum of 0.
  float *stagger, *radii, *excess;

  std::uint64_t* claim;  // of the best line through it
};

/// A line through a cluster in each module of a basis.
struct Road {
  int event;
  LineOf<float> line;
  float variance[kParameters];  // of those clusters
};

/// Room for roads and for tracks, in proportion to an event's hits.
inline constexpr int kHitsPerRoad = 4;
inline constexpr int kSpareRoads = 4;
inline constexpr int kMostRoads = 128;  // of an event in one pass
inline constexpr int kHitsPerTrack = 2;
inline constexpr int kTrackHitsPerHit = 2;

/// An event is too complex if it has more lines through the clusters of a basis.
inline constexpr int kMostChoices = 1 << 20;

inline constexpr int kMaxTrackHits = 128;
inline constexpr int kCovariances = 10;

struct Track {
  LineOf<float> line;
  float covariance[kCovariances];
  float chi2;
  int n_hits, n_layers;
};

struct TrackHit {
  std::uint16_t hit;  // among its event's
  std::int16_t side;
  float residual;
};

struct Candidate {
  Track track;
  float quality;  // 0 rules it out
  bool is_sure;   // it meets its pass's demand too
  TrackHit hits[kMaxTrackHits];
};

struct EventState {
  int free_hits;
  int first_road, roads;  // of the current pass
};

struct PassCounts {
  int events, roads;
};

struct Counts {
  PassCounts pass[kMaxPasses + 1];
};

struct TrackColumns {
  float *z, *parameter[kParameters], *sigma[kParameters], *correlation[kCovariances - kParameters];
  float* chi2;
  std::uint8_t *ndf, *n_hits, *n_layers;
};

struct Workspace : EventSort {
  const Model* model;
  const Straw* straws;
  int n_layers, n_passes;
  bool has_drift_curve;

  Hit* hits;
  std::uint16_t* rows;  // of the hits, among their event's input rows
  Clusters clusters;
  EventState* states;
  Counts* counts;
  int* open_events[2];  // those that the even and the odd passes search, in no particular order
  int road_limit;
  Road* roads;
  Candidate* candidates;
  int* ranked;
  Track* found;
  TrackHit* found_hits;
  compute::PrefixSums track_rows, track_hit_rows;

  TrackColumns tracks;
  std::uint16_t* hit;
  float* residual;
  Residuals residuals;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::straws::planes
