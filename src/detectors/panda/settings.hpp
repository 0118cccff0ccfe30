#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::panda {

/// The trackers' settings, with `ft.` or `stt.` before those that they do not share, and the chain's own.
std::vector<Setting> reconstruction_settings();
std::vector<Setting> simulation_settings();
std::map<std::string, Schema> file_schemas();

/// As the tracker of this name would have them on its own.
Conditions conditions_of_part(std::string_view part, const Conditions& conditions);

RunCondition field_condition();

}  // namespace hitweave::panda
