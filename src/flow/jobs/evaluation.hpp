#pragma once

#include <map>
#include <span>

#include "detectors/detector.hpp"

namespace hitweave::flow {

/// What is read of a result. Its table `events`, if it has one, shows whether it is the sample's.
std::map<std::string, Schema> result_schemas(const Detector& detector, bool has_events);

/// The detector's figures. A sample with other hits, or with the same in another order, is an `InputError`.
/// Where runs share event numbers, both sets of tables get new ones. `hit_order` is the result's digest, if it has one.
std::vector<Figure> evaluate(const Detector& detector, const Conditions& conditions, Tables& sample, Tables& result,
                             std::span<const std::int64_t> hit_order);

}  // namespace hitweave::flow
