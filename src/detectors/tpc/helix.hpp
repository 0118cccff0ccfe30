#pragma once

// A track's state. The bend and the dip are measured apart and hardly couple, so each has a covariance of its own.

namespace hitweave::tpc {

/// Of an offset d across the track, its angle a and its curvature k.
template <class Number>
struct BendErrors {
  Number dd, da, aa, dk, ak, kk;
};

/// Of z and the tangent t of the dip.
template <class Number>
struct DipErrors {
  Number zz, zt, tt;
};

/// In the global frame, with offsets counted to the left of the direction, so that no direction is special.
template <class Number>
struct Helix {
  Number x, y, z;
  Number along_x, along_y;  ///< a unit vector
  Number curvature;         ///< in the nominal field
  Number tan_dip;
  BendErrors<Number> bend;
  DipErrors<Number> dip;
};

}  // namespace hitweave::tpc
