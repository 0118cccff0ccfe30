#pragma once

// The buffers of one slice, in the order in which the stages fill them. Atomic counters hand out tracklets, segments
// and tracks, so their numbers vary from run to run; ties go by the hits' places in the grid, which do not.

#include <cstdint>

#include "detectors/tpc/helix.hpp"
#include "detectors/tpc/model.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::tpc {

inline constexpr int kMaxRowHits = 16384;
inline constexpr int kMaxBinHits = 256;
inline constexpr int kMinChainHits = 4;
inline constexpr int kMinSegmentHits = 8;
inline constexpr int kRounds = 3;
inline constexpr int kLengthClasses = 64;
inline constexpr int kDipBins = 64;
inline constexpr int kBucketsPerEvent = kSectorsPerSide * kDipBins;

/// The hit lists of so many tracklets are interleaved, so that lanes in the same row write side by side.
inline constexpr int kInterleaved = 32;

struct Input {
  int n_events, n_hits;
  const std::uint32_t* event_offsets;
  const int *sector, *row;
  const float *x, *y, *z;
};

struct Cluster {
  alignas(16) float x;
  float y, z;
  int source;  ///< its place among its event's input rows
};

/// The hits by line, and within a line by z. A line of n hits has n + 1 bins, from `first[line] + line` on.
struct Grid {
  int *line_of_input, *slot_of_input;
  compute::PrefixSums lines;  ///< sizes and first hits, with one empty line at the end
  Cluster* unsorted;
  int* bins;
  float* z_by_bin;  ///< lanes look back from its first entry too
  float *x, *y, *z;
  int *source, *line;
};

struct Seed {
  int hit, length;
};

struct Tracklet {
  int start;  ///< the first hit of its seed
  int seed_hits;
  int last_row[2];  ///< of the inward and the outward half
  float merit[2];
};

/// Half a tracklet on its way through the rows, in its sector's frame.
template <class Real, class Whole>
struct Walker {
  Real x, x_shift;  ///< distortions shift the clusters off their row's nominal x
  Real y, z, sin_phi, tan_dip, curvature;
  BendErrors<Real> bend;  ///< of y, sin_phi and curvature
  DipErrors<Real> dip;
  Real merit, z_origin;
  Whole half;  ///< twice the tracklet, plus one if outward
  Whole row, line, misses;
};

inline constexpr int kWalkerMembers = sizeof(Walker<float, int>) / sizeof(float);

/// A hit in the global frame, as the fits read it.
struct Point {
  alignas(16) float x;
  float y, z;
  float place;  ///< the bits of sector << 8 | row
};

/// What a pass of the fit predicts for a hit without using it: the hit's distances and the prediction's variances.
struct Forecast {
  alignas(16) float lateral;
  float lateral_variance, z, z_variance;
};

/// Consecutive points that are fitted together.
struct Run {
  int first, length;
  int rank;  ///< within its length class
};

/// Segments or tracks. The fits take them by falling length, so that neighbouring lanes end together.
struct Runs {
  Run* runs;
  int* by_length;
  Point* points;
  int* sources;
};

struct RunCounts {
  int runs, points;
  int of_class[kLengthClasses];
};

/// Segment s has the ends 2 s, in its lowest row, and 2 s + 1. Their helices point away from it.
struct Ends {
  Helix<float>* helix;
  int *hit, *bucket, *slot, *proposal, *partner;
  compute::PrefixSums buckets;  ///< by event, sector and dip, with an empty one at the end
  float *x, *y, *z;             ///< in the order of the buckets
  int* end;
  int* at_hit;
};

struct Track {
  Helix<float> helix;  ///< pointing away from the track until it is fitted, then along it
  int first_end, first_hit;
  int place;  ///< of the first point that it keeps
  int n_hits, n_segments;
  float chi2;
  int first_row;  ///< in `track_hits`
};

struct Counters {
  int inputs, hits, seeds, ends, open_ends;
  int tracklets[kRounds], all_tracklets;
  int walkers[kRounds][kMaxRows + 1];  ///< for each turn
  RunCounts segments, tracks;
};

struct EventColumns {
  std::uint32_t* status;
  int *n_hits, *n_tracks, *n_unknown_row, *n_bad_value, *n_masked, *n_repeated;
};

inline constexpr int kParameters = 5;
inline constexpr int kCovariances = kParameters * (kParameters + 1) / 2;

struct TrackColumns {
  std::uint32_t* event_offsets;
  std::int8_t* charge;
  float* pt;
  std::uint8_t* sector;
  float* x;
  float* parameters[kParameters];
  float* covariance[kCovariances];
  float *chi2, *phi;
  int *ndf, *n_segments, *n_hits;
};

struct TrackHitColumns {
  std::uint32_t* event_offsets;
  int* hit;
  float *residual_y, *residual_z;
};

struct Workspace {
  Model model;
  Input input;
  Counters* counters;
  Grid grid;

  int *up, *down;  ///< each hit's neighbours two rows on, or -1
  Seed* seeds;
  Tracklet* tracklets;
  std::uint16_t* tracklet_hits;  ///< places within their lines
  float* queues[2];              ///< of walkers, with an array of `queue_room` for each member
  int queue_room;
  std::uint64_t* claims;  ///< the highest weight that wants each hit

  Runs segments;
  Ends ends;
  Runs merged;
  Track* found;
  Forecast* forecasts;

  int* track_at;                             ///< the accepted track that begins at each hit, or -1
  compute::PrefixSums track_rows, hit_rows;  ///< by line
  int* track_in_row;

  EventColumns events;
  TrackColumns tracks;
  TrackHitColumns track_hits;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::tpc
