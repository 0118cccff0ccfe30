#pragma once

// The detector and the cuts as the kernels see them. Lengths are in cm, and momenta in GeV/c.

namespace hitweave::tpc {

inline constexpr int kSectorsPerSide = 18;
inline constexpr int kSectors = 2 * kSectorsPerSide;
inline constexpr int kMaxRows = 160;

/// A line is one pad row of one sector of one event.
inline constexpr int kLinesPerEvent = kSectors * kMaxRows;

inline constexpr float kDriftLength = 250;

/// A cluster's variance is that at the pads, plus as much again for every kDoublingDrift that it has drifted, plus
/// kAngularVariance * pad length * slope^2.
inline constexpr float kDoublingDrift = 200;
inline constexpr float kAngularVariance = 0.035F;

// The gas, mostly neon.
inline constexpr float kRadiationLength = 28811.7F;  // cm
inline constexpr float kGasDensity = 1.025e-3F;      // g/cm^3
inline constexpr float kStragglingGev = 1e-4F;       // variance of the energy loss over its mean

/// Hits look for neighbours this many rows away, which gives a longer lever than the next row. Masked rows do not
/// count.
inline constexpr int kRowStep = 2;

/// For each line of an event: how many rows lie between it and its neighbours, or 0 if it has none; and whether it is
/// an odd one among the unmasked rows of its sector.
struct RowSteps {
  int down, up, is_odd;
};

/// The solenoid's field over its nominal value is the sum of these times 1, z, r, z^2, z r and r^2.
struct FieldShape {
  float constant, z, r, zz, zr, rr;
};

struct Model {
  int n_rows;
  const float *row_x, *half_width, *pad_length;
  const float *sector_cos, *sector_sin;  ///< of the axes of one side
  const RowSteps* row_steps;
  const int* is_masked;  ///< for each line of an event; null if none is

  float bending;  ///< curvature = bending * q / pT, positive when anticlockwise
  FieldShape field;
  float scattering_per_cm;  ///< the variance of the angle, at 1 GeV/c
  float variance_y, variance_z;

  float follow_gate, merge_gate, outlier_gate;  ///< chi2
  float max_chi2_per_hit;
  int max_missed_rows;
  int rows_per_turn;
  int min_track_hits;
};

}  // namespace hitweave::tpc
