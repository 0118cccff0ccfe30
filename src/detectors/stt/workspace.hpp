#pragma once

// The flat buffers of one slice, from input to result. All pointers are device pointers.

#include <cstdint>

#include "detectors/stt/model.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/stream_place.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::stt {

/// A point on a circle, the direction there, and the curvature, which is positive for a left turn.
template <class Number>
struct CircleOf {
  Number x, y, cos, sin, curvature;
};

/// The hits of all bunches, each bunch's by slot and time.
struct Entries {
  int* word;  // the low bits of the tick, above the slot. The slot is kVoidSlot once the hit is taken.
  int* row;   // in the slice's input
};
inline constexpr int kTickRange = 1 << (32 - kSlotBits);

/// The index has a start for every group of this many slots.
inline constexpr int kSlotsPerGroup = 2;
inline constexpr int kMaxGroups = kMaxSlots / kSlotsPerGroup;
inline constexpr int kMaxBunchHits = 65535;

struct TimeSpan {
  std::int64_t first, last;  // in ticks; empty if first > last
};

/// An event, or a stream's hits in a core of time with those within a drift time of it.
struct BunchHeader {
  int first_row, last_row;  // of the core
  int first_entry;
  int n_arc_hits;
  int first_near, last_near;  // the bunches that may hold a hit within two drift times of the core
  TimeSpan core;
  bool ticks_wrap;  // it is so long that hits with close ticks in their words may be far apart
  std::uint32_t is_given_up;
};

struct Triplet {
  float x, y;
  int hits;  // 0 if this hit leads none
};

/// A pivot hit as an entry of its bunch.
struct Pivot {
  int bunch, entry;
};

inline constexpr int kSeedsPerPivot = 2;

struct Seed {
  Pivot pivot;
  std::int16_t choice;  // which of the pivot's seeds it is
  std::uint16_t partner;
};

inline constexpr int kMaxSegmentHits = 16;

/// A piece of a track within one block of axial layers.
struct Segment {
  Seed seed;
  CircleOf<float> circle;
  float t0;       // in ns after the pivot hit
  float sway[3];  // the shift, turn and bend that go with one standard deviation of the curvature
  std::uint64_t claim;
  int n_hits, n_road_hits;
  std::uint16_t entries[kMaxSegmentHits];
};

/// A helix fitted to at most one turn of a particle.
struct FittedArc {
  CircleOf<float> circle;
  float z, tan_dip;  // at the circle's point
  float first_path, last_path;
  float sigma_curvature, sigma_tan_dip;
  float axial_sigma_curvature;  // without the skewed hits
  float chi2, score;
  std::int64_t drift_zero;  // from which the hits' ticks count their drift, in 1 / kFineTicksPerNs; 0 in events
  std::uint64_t claim;
  int bunch;
  int n_hits, n_stereo;
  int pivot;  // the entry of its seed
};

/// What an arc is fitted as: a light particle that flew along it as it was found, which is away from the beam; one that
/// flew the other way; or a proton.
enum Hypothesis : std::uint8_t { kOutward, kInward, kProton, kHypotheses };

/// One that has won its hits.
struct Arc : FittedArc {
  std::int64_t t0;  // likewise
  float sigma_t0;
  int first_hit;
  int place;               // among its bunch's arcs, in no particular order
  int parent;              // in time order: the arc that it continues, or itself
  bool is_debris;          // it lies among the turns of a better one, without being one of them
  int speaker;             // the arc whose helix stands for the track that this one begins
  Hypothesis hypothesis;   // of that
  float direction_chance;  // that the hypothesis has the right direction
  float curvature_doubt;   // a variance that adds to the fit's
  std::uint32_t is_continued;
  int n_arcs, n_track_hits, n_track_stereo;  // with those that continue it; 0 if it begins no track
};
inline constexpr int kFineTicksPerNs = 1024;
inline constexpr int kFinePerTick = kFineTicksPerNs / kTicksPerNs;

inline constexpr int kParameters = 5;
inline constexpr int kCorrelations = 10;
enum Perigee : std::uint8_t { kD0, kPhi, kCurvature, kZ0, kTanDip };

/// An arc's final fit as one hypothesis. The curvature is that at its first hit, and the rest is at the beam.
struct ArcFit {
  float parameter[kParameters], sigma[kParameters], correlation[kCorrelations];
  float chi2;          // of its hits
  float cost;          // -2 ln of their likelihood, less a constant
  float origin_cost;   // the same for where it passes the beam
  float gain_at_beam;  // how much more momentum it had there, as a share
  int ndf;
  bool is_tied;
};

/// Arcs of one particle have a t0 within this of each other, or more if one is unsure of it. A track is a chain of at
/// most so many links.
inline constexpr int kLinkNs = 40;
inline constexpr int kUnsureLinkNs = 200;
inline constexpr int kMostLinks = 3;

struct alignas(16) ArcKey {
  std::int64_t t0;
  std::uint64_t claim;
};

inline constexpr float kResidualStepsPerCm = 1e4F;

struct alignas(4) ArcHit {
  std::uint16_t entry;    // of the arc's bunch
  std::int16_t residual;  // in those steps
};

inline constexpr int kMaxAxialHits = 40;
inline constexpr int kMaxStereoHits = 32;

struct Candidate {
  FittedArc arc;
  ArcHit hits[kMaxAxialHits + kMaxStereoHits];
};

/// A segment goes on only if it has this many hits to itself.
inline constexpr int kHitsPerCandidate = 3;

/// Work for lanes, in lists by how many hits it will involve: lanes that run together all wait for the slowest.
inline constexpr int kLoads = 4;

struct WorkCounts {
  int total;
  int of_list[kLoads];
};

template <class Item>
struct WorkLists {
  Item* items;
  int room;     // of each list
  int n_lists;  // a CPU has one, which keeps its items in the order of time and their hits in the cache
  WorkCounts* counts;
};

struct PassCounts {
  int pivots, segments;
  WorkCounts seeds, survivors;
};

struct Counts {
  PassCounts pass[kPasses];
  int entries, arcs, further_fits;
};

enum Reason : std::uint8_t { kUnknown, kMasked, kBad, kLate, kRepeated, kReasons };

struct Tally {
  std::uint32_t status;
  int set_aside[kReasons];
  int given_up;
};

enum class Measure : std::uint8_t { radius, drift_time, stream_time };

struct Input {
  int n_events, n_hits;
  const std::uint32_t* event_offsets;  // the first need not be 0; the columns start there
  const int* straw;
  Measure measure;
  const float* drift;
  const double* time;

  compute::StreamPlace place;
  int n_tiles, bunch_tiles, bunch_room;
  double window_ns, reach_ns;
  double most_delay_ns;
};

struct EventColumns {
  std::uint32_t* status;
  std::int64_t *n_hits, *n_tracks, *set_aside[kReasons], *n_given_up;
};

struct TrackColumns {
  std::uint32_t* event_offsets;
  std::int8_t* charge;
  float *pt, *pz;
  double* t0;
  std::int64_t* collision;
  float *parameter[kParameters], *sigma[kParameters], *correlation[kCorrelations];
  float *direction_chance, *mass, *pt0, *pz0, *sigma_t0, *chi2;
  std::uint8_t *ndf, *vertex, *has_z, *n_arcs;
  int *n_hits, *n_stereo_hits;
};

struct TrackHitColumns {
  std::uint32_t* event_offsets;
  std::int64_t* hit;
  float* residual;
};

/// What `state` says of a row.
inline constexpr std::uint8_t kFree = 0;
inline constexpr std::uint8_t kTaken = 1;

struct Workspace {
  const Model* model;
  const int* slot_of_id;
  const Wire* wires;
  const Skew* skews;
  const Straw* straws;
  const float *time_offsets, *flight_times;
  int n_passes;
  Input input;

  // For each row of the input.
  std::int64_t* tick;
  int* slot;
  std::uint8_t* state;
  std::uint64_t* claim;
  Triplet* triplets;

  TimeSpan* tiles;
  int n_bunches, n_groups;
  BunchHeader* bunches;
  std::uint16_t* group_starts;  // n_groups + 1 for each bunch
  Entries entries;
  int* unsorted_rows;

  Counts* counts;
  Tally* tallies;
  Pivot* pivots;
  WorkLists<Seed> seeds;
  Segment* segments;
  WorkLists<int> survivors;
  Candidate* candidates;
  Arc* arcs;
  int* further_fits;  // places in `arc_fits`
  ArcFit* arc_fits;   // kHypotheses for each arc
  ArcHit* arc_hits;   // in step with the entries
  ArcKey* arcs_by_bunch;
  int* arcs_by_time;
  compute::PrefixSums arc_rows, track_rows, track_hit_rows;

  EventColumns events;
  TrackColumns tracks;
  TrackHitColumns track_hits;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::stt
