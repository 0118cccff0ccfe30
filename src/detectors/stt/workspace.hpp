#pragma once

// The flat buffers of one slice, from input to result. All pointers are device pointers.

#include <cstdint>

#include "detectors/straws/marks.hpp"
#include "detectors/straws/residuals.hpp"
#include "detectors/stt/model.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::stt {

/// A point on a circle, the direction there, and the curvature, which is positive for a left turn.
template <class Number>
struct CircleOf {
  Number x, y, cos, sin, curvature;
};

using straws::BunchHeader;
using straws::kFinePerTick;
using straws::kFineTicksPerNs;
using straws::Measure;

/// An entry's word has the low bits of its tick, above its slot. The slot is kVoidSlot once the hit is taken.
inline constexpr int kTickRange = 1 << (32 - kSlotBits);

/// The index has a start for every group of this many slots.
inline constexpr int kSlotsPerGroup = 2;
inline constexpr int kMaxGroups = kMaxSlots / kSlotsPerGroup;
inline constexpr int kMaxBunchHits = 65535;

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

/// An arc that has won its hits.
struct Arc : FittedArc {
  std::int64_t t0;  // likewise
  float sigma_t0;
  int first_hit;
  int rank;                     // in the order of time
  int parent;                   // in time order: the arc that it continues, or itself
  bool is_surely_outward;       // it leaves the target so clearly that it is not fitted in the other direction
  bool is_debris;               // it lies among the turns of a better one, without being one of them
  int speaker;                  // the arc whose helix stands for the track that this one begins
  Hypothesis hypothesis;        // of that
  float direction_chance;       // that the hypothesis has the right direction
  float curvature_doubt;        // a variance that adds to the fit's
  int first_member, n_members;  // the rank of the earliest of the other arcs of its track, and how many there are
  int n_arcs, n_track_hits, n_track_stereo;  // with those that continue it; 0 if it begins no track
  bool is_reported;
  int first_track_hit;  // if it is, and the residuals are asked for
};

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

/// Work for lanes; see kernels/work_list.hpp.
template <class Item>
struct WorkList {
  Item* items;
  std::uint8_t* sizes;
  int* order;
  int room;
  int* count;
};

struct PassCounts {
  int pivots, seeds, segments, survivors;
};

struct Counts {
  PassCounts pass[kPasses];
  int arcs, further_fits;
};

struct TrackColumns {
  std::int8_t* charge;
  float *pt, *pz;
  double* t0;
  std::int64_t* collision;
  float *parameter[kParameters], *sigma[kParameters], *correlation[kCorrelations];
  float *direction_chance, *mass, *pt0, *pz0, *sigma_t0, *chi2;
  std::uint8_t *ndf, *vertex, *has_z, *n_arcs;
  int *n_hits, *n_stereo_hits;
};

/// An arc's final fit at its first hit, without the target. The covariance is the lower triangle of that of its offset
/// to the left, its angle, its curvature, z and the tangent of its dip.
inline constexpr int kCovariances = 15;
template <class Number>
struct FirstStateOf {
  Number x, y, z, cos, sin, curvature, tan_dip;
  Number covariance[kCovariances];
};

struct TrackHitColumns {
  std::int64_t* hit;
  float* residual;
};

struct Workspace : straws::Hits {
  const Model* model;
  const Wire* wires;
  const Skew* skews;
  const Straw* tubes;
  const float* time_offsets;
  int n_passes, max_event_hits;

  Triplet* triplets;  // for each row of the input
  int* entry_words;   // each bunch's by slot and time

  Counts* counts;
  Pivot* pivots;
  WorkList<Seed> seeds;
  Segment* segments;
  WorkList<int> survivors;
  Candidate* candidates;
  Arc* arcs;
  int* roots;         // by rank
  int* further_fits;  // places in `arc_fits`
  int* fit_order;
  ArcFit* arc_fits;     // kHypotheses for each arc
  ArcHit* arc_hits;     // in step with the entries
  straws::Marks known;  // in a chain's stream, the collisions that are known so far
  straws::Marks arc_marks;
  straws::Marks reported;  // the tracks in the order of the result
  straws::TrackRows rows;

  TrackColumns tracks;
  TrackHitColumns track_hits;
  straws::Residuals residuals;

  // Null unless a chain asks for them.
  FirstStateOf<float>* first_states;  // in step with `arc_fits`
  FirstStateOf<float*> first_state_columns;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

template <compute::Target kTarget>
void launch_phase(compute::Queue& queue, const Workspace& work, straws::Phase phase, int pass = 0);

}  // namespace hitweave::stt
