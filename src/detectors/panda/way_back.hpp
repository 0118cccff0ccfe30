#pragma once

// The way from the Forward Tracker's first layer back to the target, as the kernels see it.

#include "detectors/panda/way_back_data.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::panda {

WayBack way_back(const Conditions& conditions);

}  // namespace hitweave::panda
