#pragma once

// The stand, its straws and the cuts as the kernels see them: plain numbers, built once on the host.

#include "detectors/straws/events.hpp"

namespace hitweave::straws::planes {

inline constexpr int kMaxPlanes = 64;
inline constexpr int kMaxKinds = 4;  // of straws, by their radius

/// A track is x, y, dx/dz and dy/dz at z = 0 of the stand's own frame, whose z is across the planes.
inline constexpr int kParameters = 4;
enum Parameter : int { kX, kY, kTx, kTy };

/// A coordinate of a point is its product with this direction, less `origin`.
struct Axis {
  float x, y, z, origin;
};

/// `across` gives u, from wire to wire, and `along` gives v.
struct Plane {
  Axis across, along, normal;
  bool is_tilted;  // it is not across z
};

struct Layer : Plane {
  float radius;
  float reach;                         // that, and how far any wire strays from its u
  float u_low, u_high, v_low, v_high;  // of all its straws
  int kind;
};

/// A wire is at u + lean * v, and `depth` behind its plane.
struct Straw {
  float u, lean, depth;
  float v_low, v_high;
};

struct Kind {
  SampledCurve<kWidestLanes> sigma_of_radius;
  SampledCurve<kDriftSteps> radius_of_time;
};

/// A double layer, or a single one.
struct Module {
  Plane middle;
  int first_layer, end_layer;
  float radius, gap;  // the latter is between its layers
  float sigma;        // of a hit, with what its layers are not parallel
  float widest;       // of the runs of wires that one track lights
};

/// As many modules as a track has parameters, which a search draws its lines through.
struct Basis {
  int module[kParameters];
  float u_of_axis[kParameters];             // where the z axis crosses them
  float inverse[kParameters][kParameters];  // from their u to the track
  float slope_error;                        // for an error of 1 in each u
  float share[kMaxPlanes][kParameters];     // by module: how its u changes with each of theirs
  float spread[kMaxPlanes];                 // by layer: the error of its u for an error of 1 in each of theirs
  float along_spread;                       // the same for v, in the worst layer
  int n_others, layers_of_others, other[kMaxPlanes];
};

inline constexpr int kMaxBases = 8;

struct Demand {
  float layer_share, chi2_per_ndf;
};

/// One search, among the hits that earlier ones left.
struct Pass {
  int basis;
  Demand demand;
};
inline constexpr int kSurePasses = 3;
inline constexpr int kMaxPasses = kSurePasses + 2 * kMaxBases;

/// See planes/settings.cpp for their meaning.
struct Cuts {
  int max_event_hits;
  int min_layers;
  float max_slope, hit_gate, max_shared;
  Demand demand;
};

/// The hits of a road, in all layers together.
inline constexpr int kRoadRows = 320;
inline constexpr int kMostRowsPerLayer = 8;

struct Model {
  Cuts cuts;
  int n_parameters;  // 2 if all wires are parallel; y and ty are then 0
  int n_layers, n_modules, n_bases, n_passes;
  int rows_per_layer;
  bool is_tilted;  // some plane is

  Layer layers[kMaxPlanes];
  Module modules[kMaxPlanes];
  Basis bases[kMaxBases];
  Pass passes[kMaxPasses];
  Kind kinds[kMaxKinds];
  int first_straw[kMaxPlanes + 1];

  float axes[3][3], origin[3];  // the stand's frame in the drawing's
};

}  // namespace hitweave::straws::planes
