#pragma once

#include <string_view>
#include <vector>

#include "core/detector.hpp"

namespace hitweave {

const std::vector<const Detector*>& all_detectors();

/// An unknown name is an `InputError`.
const Detector& detector_named(std::string_view name);

/// The conditions with every file that their settings name read into a table.
Conditions with_files_loaded(const Detector& detector, Conditions conditions);

}  // namespace hitweave
