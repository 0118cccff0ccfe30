#pragma once

// The detector, its response and the cuts as the kernels see them: plain numbers, built once on the host.

#include <cstdint>

#include "detectors/straws/hits.hpp"
#include "hitweave/kernel/lane_limit.hpp"
#include "physics/units.hpp"

namespace hitweave::stt {

inline constexpr int kSectors = 6;
inline constexpr int kLayers = 32;
inline constexpr int kNeighbours = 6;

/// Straws are known by their slot: layer by layer, sector by sector, and along each row at its pitch.
inline constexpr int kSlotBits = 13;
inline constexpr int kMaxSlots = 1 << kSlotBits;
inline constexpr int kVoidSlot = kMaxSlots - 1;

using straws::kNsPerTick;
using straws::kTicksPerNs;

/// The rows of a sector. In its frame the straws of one layer lie on a line, at `depth` from the beam.
/// The axial rows come first, from the inside out, and then the skewed ones.
struct SectorRows {
  using Values = float[kLayers + kWidestLanes];
  Values depth;
  Values first_u, slots_per_cm;  // of the wires at `Model::z_middle`
  Values n_slots;
  int first_slot[kLayers + kWidestLanes];
};

struct RowRange {
  int first, end;
};

/// Where a wire crosses `Model::z_middle`.
template <class Number>
struct alignas(2 * sizeof(Number)) WireOf {
  Number x, y;
};
using Wire = WireOf<float>;

template <class Number>
struct alignas(4 * sizeof(Number)) SkewOf {
  Number dx_dz, dy_dz;
  Number z_low, z_high;
};
using Skew = SkewOf<float>;

struct alignas(16) Straw {
  std::int16_t neighbours[kNeighbours];  // -1 is none
  std::int16_t layer;
  std::uint8_t sector, masked_neighbours;
};

/// r(t) in equal steps of t. It goes on straight beyond both ends, so that a fit can pull a hit back in.
struct DriftCurve {
  static constexpr int kSteps = 32;
  float steps_per_ns;
  float longest_ns;
  float radius_at_zero[kSteps + kWidestLanes];  // of each step's straight line
  float cm_per_ns[kSteps + kWidestLanes];

  /// Where the radius grows slowly, almost any time fits it, and a hit proves less. One beyond the wall proves nothing.
  float worth_at_wire, worth_per_cm, wall_cm;
};

/// One search, among the hits that earlier ones left.
struct Pass {
  float longest_secant;  // of the angle between a seed and the normal of its rows
  int min_triplet_hits;
  int most_neighbours;   // hits around a pivot in a stream
  int min_hits;          // of an arc
  float min_mean_score;  // of its hits

  /// These shortcuts lose almost no tracks in a stream, because the later passes find what they skip.
  struct {
    float least_segment_score = 0;
    bool skips_neighbours = false;  // of several pivots in a row, only the first seeds
    bool has_runner_up = true;
  } in_stream = {};

  std::int8_t partner[kLayers] = {};  // for a pivot layer that begins a seed, the one that ends it; or -1
  std::uint32_t pivot_layers = 0;     // both kinds, a bit each
};
inline constexpr int kPasses = 4;
inline constexpr int kLoosePass = kPasses - 1;  // in which every axial layer begins seeds
inline constexpr int kMostPivotGap = 5;
inline constexpr int kHitsForDip = 4;  // skewed ones; fewer can fit a wrong z
inline constexpr int kMinArcHits = 6;

/// The vertex detector's outermost barrel, and its last disc from the target.
inline constexpr float kVertexDetectorCm = 12.5F;
inline constexpr float kVertexDetectorLengthCm = 23;

inline constexpr auto kProtonMass = static_cast<float>(physics::kProtonMassGev);

struct Material {
  float straws_scattering_per_cm, inner_scattering_per_x0;  // variances of the angle at 1 GeV/c
  float straws_grams_per_cm;
  float pipe_x0, vertex_detector_x0;
  float mass;
};

struct Target {
  float x, y, z;
};

struct Cuts {
  float hit_gate, stream_hit_gate;  // cm
  float vertex_cm, vertex_z_cm;
  float daughter_cost;  // -2 ln of the odds that a track does not start at the target
  float collision_gap;
  float max_chi2_per_ndf;
  bool drops_debris;
  int min_track_hits;
};

struct Model {
  float sector_cos[kWidestLanes], sector_sin[kWidestLanes];
  SectorRows rows[kSectors];
  RowRange inner_rows, outer_rows, stereo_rows;
  int row_of_layer[kLayers];
  int first_slot[kLayers + 1];
  int layer_straws[kLayers];  // that are not masked
  float least_depth, least_stereo_depth, most_stereo_depth, most_depth;
  float z_middle;
  float stereo_sweep;  // how far a skewed wire strays from where it is at `z_middle`
  float slack;         // how far any wire is from its slot
  float straw_radius, sigma;

  /// Events know their t0, so their hits carry the radius itself in place of a time, with a straight curve.
  DriftCurve drift, straight_drift;
  int coincidence;  // in ticks: no two hits of a track are further apart

  float gev_per_cm;  // pT of a circle's radius, with the sign of Bz
  Target beam;
  Material material;
  Pass passes[kPasses];
  Cuts cuts;
};

}  // namespace hitweave::stt
