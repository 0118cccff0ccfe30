#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::straws::planes {

std::vector<Setting> reconstruction_settings();
std::vector<Setting> simulation_settings();
std::map<std::string, Schema> file_schemas();

RunCondition geometry_condition();
std::vector<TrackHealth> track_health(const Settings& settings);

}  // namespace hitweave::straws::planes
