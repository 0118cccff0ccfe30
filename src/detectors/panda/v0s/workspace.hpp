#pragma once

// The buffers of the search for two-track vertices, which reads the trackers' tables. All pointers are device pointers.

#include <cstdint>

#include "detectors/panda/way_back_data.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"

namespace hitweave::panda::v0s {

/// A collision with more tracks, or with fewer hits on them for each pair, is counted as crowded and gets no vertices.
inline constexpr int kMostTracks = 32;
inline constexpr int kHitsPerPair = 2;

struct FtTracks {
  const std::uint32_t* event_offsets;
  const std::int8_t* charge;
  const float *parameter[5], *sigma[5], *correlation[10];
  const std::uint8_t* n_hits;
  const std::int64_t* stt_track;
};

struct SttTracks {
  const std::uint32_t* event_offsets;
  const std::int8_t* charge;
  const std::uint8_t* has_z;
  const float *mass, *pt, *pt0;
  const int* n_hits;
  const std::int64_t* ft_track;
  stt::FirstStateOf<const float*> first;
};

struct Collisions {
  const int* count;
  int limit;
  const int *n_ft_tracks, *n_stt_tracks;
  const std::int64_t *first_ft_track, *first_stt_track;
};

/// By how many of its tracks are the STT's. A pair of one of each has the Forward Tracker's first.
enum Kind : std::uint8_t { kForward, kMixed, kCentral, kKinds };

struct Pair {
  int rows[2];
  int place;  // among `vertices`
};

enum Parent : std::uint8_t { kLambda, kAntiLambda, kKShort, kParents };

template <class Real, class Row>
struct VertexOf {
  Row ft_track[2], stt_track[2];  // the positive and the negative one; -1 for none
  Real place[3], sigma_place[3], momentum[3];
  Real chi2, flight, sigma_flight;
  Real mass[kParents], sigma_mass[kParents];
};

struct Vertex : VertexOf<float, int> {
  bool is_kept;
};

struct Counts {
  int pairs, of_kind[kKinds];
};

struct Workspace {
  const WayBack* way_back;
  stt::Material material;
  stt::Target target;
  float gev_per_cm;  // the solenoid's field
  float max_chi2, mass_window;

  bool is_of_stream;
  int n_events;
  FtTracks ft;
  SttTracks stt;
  Collisions collisions;

  Counts* counts;
  int pair_limit;
  Pair* pairs[kKinds];
  Vertex* vertices;
  int *first_pair, *n_pairs;  // of each collision
  compute::PrefixSums rows;   // likewise

  std::uint32_t* event_offsets;
  std::int64_t *n_v0s, *n_crowded, *collision;
  VertexOf<float*, std::int64_t*> columns;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::panda::v0s
