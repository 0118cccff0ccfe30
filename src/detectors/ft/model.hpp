#pragma once

// The detector, its field and the cuts as the kernels see them: plain numbers, built once on the host.

#include <cstdint>

#include "detectors/ft/layout.hpp"
#include "detectors/straws/events.hpp"
#include "hitweave/kernel/lane_limit.hpp"
#include "physics/kick_map_data.hpp"

namespace hitweave::ft {

/// The layers of one view, from the centre of its station.
struct View {
  float dz[kWidestLanes];
  float kick[kWidestLanes];      // on the axis, in GeV/c, for a straight way to the layer
  float tilt[kWidestLanes];      // dx/dy of the wires
  float gain[kWidestLanes];      // shift in the view's coordinate, x or y, per shift across the wires
  float per_gain[kWidestLanes];  // the size of its inverse
  float y_reach;                 // of the longest straw
};

inline constexpr int kMostHops = 6;

/// The searches' way from a station's centre to that of FT34, in a few long steps.
struct Route {
  physics::KickPlane planes[kMostHops + 1];
  int hops;
  float dz;  // of each
};

struct Station {
  float z;
  float kick;                       // the field integral on the axis from FT34's centre, in GeV/c
  physics::KickPlane field;         // its mean within the station
  float field_on_axis, per_length;  // the kick of that plane, and 1 over the length in z that it stands for
  Route to_ft34;
  float z_last_stop;
  int first_stop;  // the same one, as the filter runs upstream
};

/// A plane where the Kalman filter stops on its way upstream: the middle of a double layer, a layer that has no
/// close mate, or a point without straws.
struct alignas(16) Stop {
  physics::KickPlane field;
  float dz;          // to the next stop; the material is that up to there, and of its layers
  float scattering;  // variance of the angle, per (q/p)^2
  float untidiness;  // more of that, per unit of a track's looseness
  float loss;        // in GeV
  float tilt;
  float half_gap;  // to each layer of a double one
  int slots[2];    // upstream and downstream; the same for a single layer, and -1 for none
  int double_layer_bit;
};

inline constexpr int kMaxStops = 65;

using straws::kDriftSteps;
using straws::SampledCurve;

/// Straws are ranked by slot, then by their wire's x at y = 0, which is `u`.
struct alignas(8) Straw {
  float u;
  int y_span;  // the wire's ends in steps of kYStep: the upper in the high half, the lower plus kYBias in the low
};

inline constexpr float kYStep = 1.0F / 16;
inline constexpr int kYBias = 1 << 15;

/// See ft/settings.cpp for their meaning.
struct Cuts {
  int max_event_hits;
  float max_slope, max_qop;
  float line_tolerance, field_tolerance, y_slope_reach, max_mismatch;
  int min_view_hits, min_track_hits;
  float hit_gate, max_chi2_per_ndf, max_shared, max_looseness;
};

struct Model {
  Cuts cuts;
  View views[kViews];
  Station stations[kStations];
  Stop stops[kMaxStops];
  int n_stops;

  float z_first;           // the first layer, where tracks are reported
  float z_bend;            // where the lines before and after the dipole cross
  float scattering_angle;  // of one station with its air, per q/p
  float assumed_qop;       // stands in for q/p in scattering where the field is too weak to measure it
  float mass_squared;
  bool has_field;

  float straw_radius, max_radius, hit_sigma;
  SampledCurve<kWidestLanes> sigma_of_radius;
  SampledCurve<kDriftSteps> radius_of_time;
  int first_straw[kLayers + 1];
};

}  // namespace hitweave::ft
