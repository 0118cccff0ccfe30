#pragma once

// The buffers of one slice for both trackers together. All pointers are device pointers.

#include <cstdint>

#include "detectors/ft/stream/workspace.hpp"
#include "detectors/panda/way_back_data.hpp"
#include "detectors/stt/workspace.hpp"

namespace hitweave::panda {

/// Of a tile's rows, only so many time-of-flight candidates are used.
inline constexpr int kCandidatesPerTile = 64;

struct CollisionTracks {
  int first_ft, n_ft, first_stt, n_stt;  // rows of the slice's tables
  int ft_base, stt_base;                 // the rows that results call track 0
};

struct CollisionColumns {
  double* t0;
  float* sigma_t0;
  int *n_ft_tracks, *n_stt_tracks, *n_t0_candidates;
  std::int64_t *first_ft_track, *first_stt_track;
};

struct EventColumns {
  std::uint32_t* status;
  std::int64_t *n_hits, *n_t0_candidates, *n_t0_set_aside;
};

struct CandidateCounts {
  int all, set_aside;
};

struct Workspace {
  ft::Workspaces ft;
  stt::Workspace stt;
  const WayBack* way_back;
  float candidate_sigma_ns, collision_gap_ns;
  bool drops_lone_tracks;

  // Only a stream has these. `seen` are the tracks and the candidates, each at its own t0, and `gathered` the
  // collisions and their tracks, at the collisions'.
  straws::Marks known, seen, gathered;
  int *leaders, *next_leaders;  // by the order of `seen`
  CandidateCounts* candidates;
  straws::TrackRows rows;
  int collision_limit;

  CollisionTracks* collision_tracks;
  CollisionColumns collisions;
  std::int64_t *stt_track_of_ft, *ft_track_of_stt;
  int* first_hits_count;  // the table stt_first_hits has the rows of stt_tracks
  std::uint32_t* first_hits_offsets;
  EventColumns events;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::panda
