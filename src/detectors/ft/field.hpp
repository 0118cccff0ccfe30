#pragma once

#include <optional>

#include "detectors/detector.hpp"
#include "math/curve.hpp"
#include "physics/field.hpp"

namespace hitweave::ft {

/// The field in the tracker, as the conditions give it.
struct Dipole {
  physics::Field field;
  math::Curve on_axis;  ///< By(z), from which the searches start
  double doubt = 1;     ///< factor on the settings that allow for a wrong field
};

Dipole load_dipole(const Conditions& conditions);

/// The target solenoid's field in T, if the conditions tell it: by itself, by the beam, or by a dipole that is set as
/// for one of PANDA's beams. It is 0 if the map has the solenoid already.
std::optional<double> solenoid_tesla(const Conditions& conditions, const Dipole& dipole);

/// The dipole as a table that `field.map` takes.
Table field_table(const Conditions& conditions);

RunCondition field_condition();

}  // namespace hitweave::ft
