#pragma once

// The flat buffers of one slice. All pointers are device pointers. In each list an event's entries begin at its first
// row of the input, since it has no more PF rechits, topological clusters or seeds than rows.

#include <cstdint>

#include "detectors/pf/model.hpp"
#include "hitweave/kernel/lane_limit.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::pf {

struct Input {
  int n_events;
  const std::uint32_t* event_offsets;  // the first need not be 0; the columns start there
  const int* detid;
  const float *energy, *time;  // the latter may be null
};

struct EventSizes {
  int first, n_rechits, n_topos, n_seeds;
};

enum class Role : std::uint8_t { other, seed, tied };

/// The PF rechits, in the order of their cells. They refer to each other by their place within the event.
struct RechitList {
  std::uint64_t* reading;  // energy above time, so that the larger of two is well defined
  int* cell;
  float* energy;
  Neighbours* neighbours;
  Role* role;
  int* label;   // its topological cluster's first rechit
  int* member;  // where it is among the members
};

/// A topological cluster. Its members are its seeds and then its other hits, each in the order of their cells.
struct Topo {
  int first_member, first_cluster, n_seeds, n_others;
  float origin[3];  // of the members' coordinates, in cm
};

struct MemberList {
  int *cell, *detid, *topo;
  float *energy, *time, *noise;
  float* weight;  // ln(energy / noise)
  float* position[3];

  // The strongest cluster's deposit in it, or infinity if it goes to none, and the sum of the other deposits.
  float *top_deposit, *other_deposits;
  float* per_deposit;  // its energy over their sum, or 0
};

/// The hit at one side of each seed. Together they fix the position of a cluster that has rivals.
struct Arm {
  int* member;  // -1 if there is none, or if it is a seed
  float* position[3];
  float* weight;  // if the cluster had it all
  float* loss;    // what the rivals take of that
};

/// The Gaussian mixture: a cluster for each seed.
struct Mixture {
  int *rechit, *topo;
  float* home[3];    // the seed's position
  float* origin[3];  // of its topological cluster's coordinates
  float* tolerance;
  float* seed_weight;
  float* energy;
  float* offset[3];  // from the seed

  // What the last fractions were computed from.
  float* amplitude;
  float* centre[3];

  Arm arms[kSides];
};

/// The same clusters once their fractions are final. Lengths are in cm.
struct ClusterList {
  int *seed_cell, *n_hits;
  float *seed_energy, *energy, *depth, *eta, *phi;
  float* position[3];
  float *time_sum, *time_weight;

  // For merging depths.
  float *eta_width2, *phi_width2, *weight;
  float* weighted_position[3];

  int* head;            // the cluster that stands for it in the result
  int* within_head;     // where its fractions begin among that one's
  int* first_fraction;  // of a head, within the event
};

struct EventColumns {
  std::uint32_t* status;
  int *n_hits, *n_pf_rechits, *n_clusters, *n_fractions, *n_unknown_cell, *n_bad_value, *n_masked, *n_repeated;
};

struct ClusterColumns {
  int *seed_detid, *n_hits;
  float *energy, *eta, *phi, *depth, *time;
  float* position[3];
};

struct FractionColumns {
  int* detid;
  float* fraction;
};

/// How many floats of `Workspace::sharing` there are for each row.
inline constexpr int kSharingFloatsOnCpu = 2 * kWidestLanes;
inline constexpr int kSharingFloatsOnGpu = 8;

struct Workspace {
  Model model;
  Input input;

  EventSizes* sizes;
  int* scratch[2];  // each stage's own; the second has two entries a row
  float* sharing;
  int sharing_floats;
  RechitList rechits;
  Topo* topos;
  MemberList members;
  Mixture mixture;
  ClusterList found;
  compute::PrefixSums cluster_rows, fraction_rows;

  EventColumns events;
  ClusterColumns clusters;
  FractionColumns fractions;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::pf
