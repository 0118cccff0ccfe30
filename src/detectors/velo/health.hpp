#pragma once

#include <vector>

#include "detectors/health_rules.hpp"

namespace hitweave::velo {

std::vector<TrackHealth> track_health(const Settings& settings);

}  // namespace hitweave::velo
