#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/schema.hpp"
#include "hitweave/settings.hpp"

namespace hitweave::velo {

std::vector<Setting> reconstruction_settings();
std::vector<Setting> simulation_settings();

/// The columns of each file that a setting can name.
std::map<std::string, Schema> file_schemas();

}  // namespace hitweave::velo
