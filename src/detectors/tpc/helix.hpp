#pragma once

// A track's state. The bend and the dip are measured apart and hardly couple, so each has a covariance of its own.

#include "physics/covariance.hpp"

namespace hitweave::tpc {

using namespace physics::bend;
using namespace physics::dip;

template <class Number>
using BendErrors = physics::Covariance<3, Number>;
template <class Number>
using DipErrors = physics::Covariance<2, Number>;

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
