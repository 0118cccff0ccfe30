#pragma once

#include "hitweave/reconstructor.hpp"

namespace hitweave::ft {

Table extrapolate(const Conditions& conditions, const Table& tracks, double z_cm);

}  // namespace hitweave::ft
