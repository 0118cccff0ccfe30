#pragma once

// How the field of a run is stated, and how conditions that do not fit its data show.

#include "detectors/detector.hpp"

namespace hitweave::ft {

std::vector<TrackHealth> track_health(const Settings& settings);

}  // namespace hitweave::ft
