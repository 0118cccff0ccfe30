#pragma once

// The way from the Forward Tracker's first layer back to the target, as the kernels see it.

#include "detectors/panda/way_back_data.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::panda {

/// `ft` has the Forward Tracker's own conditions.
WayBack way_back(const Conditions& ft, double solenoid_t, double target_z);

}  // namespace hitweave::panda
