#pragma once

// Models of PANDA's magnets, each fitted to the true paths of PandaRoot's particles. docs/ft.md says where they hold.

#include "math/curve.hpp"
#include "physics/field.hpp"

namespace hitweave::straws {

/// The dipole in three dimensions, for a beam of 8.9 GeV/c.
const physics::FieldMap& dipole_model();

/// The dipole as if it depended on z alone, with this integral in T m.
math::Curve dipole_profile(double tesla_metres);

/// Beyond this z the solenoid has about a thousandth of its field.
inline constexpr double kSolenoidReachCm = 294;

/// The solenoid with its downstream end.
physics::FieldMap solenoid_model(double tesla);

}  // namespace hitweave::straws
