#pragma once

// A field as kernels see it. Along z it is gathered into a kick at each of some planes, as the velocity Verlet scheme
// has it: a plane gets the field's integral with a weight that falls linearly to 0 at the planes on either side. A
// straight drift between the planes then gives both the right direction and the right place.

namespace hitweave::physics {

inline constexpr int kKickColumns = 16;
inline constexpr int kKickRows = 8;
inline constexpr int kKickCells = kKickColumns * kKickRows;

struct alignas(16) KickHalf {
  float a, b, c, d;
};

/// The integrals of Bx, By and Bz in GeV/c, as planes over one cell: 32 bytes, which a GPU reads in one piece. There is
/// no current where tracks go, so dBx/dy is dBy/dx.
///   first:  By, dBy/dx, dBy/dy, Bx          second: dBx/dx, Bz, dBz/dx, dBz/dy
struct alignas(32) KickCell {
  KickHalf first, second;
};

/// Where one plane's cells lie.
struct KickPlane {
  int first_cell;
  float x_first, y_first;  // of the first cell's centre
  float width, height;     // of a cell
  float per_width, per_height;
  float columns_to_axis, rows_to_axis;  // from the area's edge
  float centroid;                       // of the weights, from the plane along z
  float leaving_share;                  // of the kick, which comes after the plane
};

}  // namespace hitweave::physics
