#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::test {

using Changes = std::vector<std::pair<std::string, Setting::Value>>;

/// The later of two changes to a setting holds.
Changes with(Changes changes, const Changes& more);

/// The defaults of reconstruction and simulation, and the simulation's field or thresholds, with some changed.
Conditions conditions_of(const Detector& detector, const Changes& changes);

/// The figures of `hitweave evaluate`, with NaN where there is none.
std::map<std::string, double> by_name(const std::vector<Figure>& figures);

}  // namespace hitweave::test
