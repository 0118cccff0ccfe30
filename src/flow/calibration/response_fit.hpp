#pragma once

#include "flow/calibration/round.hpp"

namespace hitweave::calibration {

/// Moves each straw's offset by what its residuals say. What all have in common is left to r(t). Returns the root mean
/// square of what that does to the residuals.
double fit_offsets(const Setup& setup, const Round& round, Constants& constants);

/// Scales the resolution by the width of the pulls at each radius, but not below `least_cm`. Returns the largest change
/// of a kind's mean, as a share.
double fit_resolution(const Setup& setup, const Round& round, double least_cm, Constants& constants);

}  // namespace hitweave::calibration
