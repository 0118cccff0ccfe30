#pragma once

// What the kernels that find tracks and vertices know of the detector, and their buffers. Lengths are in mm.

#include <cstdint>

#include "detectors/velo/lhcb.hpp"
#include "hitweave/kernel/lane_limit.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::velo::tracks {

using lhcb::kModules;
using lhcb::kStations;

/// An event with more is not searched. Hits are numbered in 15 bits.
inline constexpr int kMostHits = (1 << 15) - 1;
inline constexpr int kMostVertices = 255;

/// The line along which the beams collide, at z = 0, and the width of the collisions around it.
struct Beam {
  float x, y, tx, ty, sigma;
};

struct Layout {
  float module_z[kModules];

  /// How many of a module's sensors are not masked.
  int live_sensors[kModules];

  /// The nearest station before a module that is not masked on its side, and above 8 bits the nearest after it. Each
  /// has 1 added, so that those beyond the detector fit.
  int neighbours[kModules];
};

/// Relative to the beam line. The tag has the hit's number, its module and its place in phi; see hit_index.hpp.
struct alignas(16) Hit {
  float x, y, z, tag;
};

/// A hit in each of some stations. Where sensors overlap, the hit's neighbour in phi may belong to the track too.
struct alignas(16) Candidate {
  std::uint32_t stations, twins_below, twins_above;  // a bit for each station
  std::uint16_t hit[kStations];
};

/// The clusters' positions, or a table of hits.
struct Input {
  int n_events;
  const std::uint32_t* event_offsets;
  const float *x, *y, *z;
  const std::uint8_t* small_module;  // of the clusters
  const int* module;                 // of a table
};

/// Relative to the beam line. A track counts by its share, which is its chance of belonging here.
struct Vertex {
  float x, y, z, var_x, var_y, var_z;
  float tracks, backward_tracks, chi2;
};

/// Each track's state nearest to the beam line, relative to that line. x and y have the same errors.
struct States {
  float *x, *y, *z, *tx, *ty, *var_x, *cov_x_tx, *var_tx, *chi2;
  float* backward;  // 0 or 1
  int* n_hits;
};

/// The tracks that pass near the beam line, in the order of z. `weight` is one over the variance in x or y.
struct BeamTracks {
  float *x, *y, *z, *tx, *ty, *weight, *backward;
};

/// An event has a row of each buffer for each row or word of its input, and so many more.
inline constexpr int kSpareRows = 4 * kWidestLanes;

/// A track has two hits of its own at least, and over a third of its hits are its own.
inline constexpr int kTrackHitsPerRow = 3;

struct Buffers {
  Hit* hits;           // by station and phi
  std::uint16_t* row;  // of each in the input
  int* twins;          // the hits that may be of one particle with the next
  std::uint32_t* claim;

  Hit* free_hits;                // those that no earlier pass has put on a track
  int* free_before;              // how many of them come before each hit
  int *links, *scored_tags;      // of each one's best triplet
  int *end_hits, *end_progress;  // of the candidates' ends that are being followed

  int* cells;       // where each bin in phi of each station begins among the hits, in 16 bits; two words for a row
  int* track_hits;  // their rows, track after track; kTrackHitsPerRow for a row

  Candidate* candidates;  // of both passes

  // These have one for two rows.
  int* tracks;  // the candidates that have won
  int *score, *holes;
  States states;
  BeamTracks near_beam;
  Vertex *vertices, *fitted_vertices;
};

struct EventColumns {
  std::uint32_t* status;
  int *n_tracks, *n_vertices;
  int *n_hits, *n_bad_value, *n_masked;  // only for a table of hits
};

struct TrackColumns {
  std::uint8_t *n_hits, *is_backward;
  float *x, *y, *z, *tx, *ty, *chi2;
  std::int16_t* vertex;
  float *ip, *ip_chi2;
};

struct CovarianceColumns {
  float *var_x, *cov_x_tx, *var_tx;
};

struct VertexColumns {
  float *x, *y, *z, *x_error, *y_error, *z_error, *chi2;
  std::int16_t* n_tracks;
};

struct Workspace {
  const Layout* layout;
  Beam beam;
  bool reads_table;  // of hits, in place of the clusters
  Input input;
  const std::uint32_t* room_offsets;  // of the events in what the caller gave, which sizes the buffers

  Buffers buffers;
  int* n_track_hits;  // of each event
  compute::PrefixSums track_rows, track_hit_rows, covariance_rows, vertex_rows;

  EventColumns events;
  TrackColumns tracks;
  int* track_hit;
  CovarianceColumns covariances;
  VertexColumns vertices;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::velo::tracks
