#pragma once

#include "hitweave/reconstructor.hpp"

namespace hitweave::stt {

Table extrapolate(const Conditions& conditions, const Table& tracks, double z_cm);

}  // namespace hitweave::stt
