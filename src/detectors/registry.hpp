#pragma once

#include <string_view>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave {

/// The build writes this list from the folders of src/detectors.
const std::vector<const Detector*>& all_detectors();

/// An unknown name is an `InputError`.
const Detector& detector_named(std::string_view name);

Settings default_settings(const Detector& detector, bool with_simulation);

/// Whether one of the `sources` of the detector's `RunCondition` is stated, or it has none.
bool has_condition_source(const Detector& detector, const Conditions& conditions);

/// Throws, with the line to add, unless the field or the thresholds are stated.
void require_stated(const Detector& detector, const Conditions& conditions);

/// The conditions with every file that their settings name read into a table, and with the values that follow from
/// others. What is not stated gets the simulation's value.
Conditions completed(const Detector& detector, Conditions conditions);

/// What `hitweave geometry` writes.
Table geometry_table(const Detector& detector, const Conditions& conditions, bool per_channel, bool of_field);

}  // namespace hitweave
