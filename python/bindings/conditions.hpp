#pragma once

// Between Python's values and the library's conditions and health.

#include "arrays.hpp"
#include "flow/jobs/condition_layers.hpp"

namespace hitweave::python {

using Hashes = std::map<std::string, std::string>;

/// Settings in the order in which they apply, where a table may stand in for a file; and the hashes that tables must
/// have.
using Changes =
    std::pair<std::vector<std::pair<std::string, std::variant<bool, std::int64_t, double, std::string, Arrays>>>,
              Hashes>;

/// Nothing for a condition that is not stated.
using Values = std::map<std::string, std::optional<Setting::Value>>;

flow::ConditionLayers layers_from(const Detector& detector, const Changes& changes);
std::pair<Values, Hashes> values_of(const flow::ConditionLayers& layers);

/// The values of the field or the thresholds, the hashes of all tables, and the condition in words.
using Used = std::tuple<Values, Hashes, std::string>;
Used used_in(const Detector& detector, const Conditions& conditions);

/// The verdict, the figures and the findings.
using Judged = std::tuple<std::string, std::map<std::string, double>, std::vector<std::string>>;
Judged judged(const Health& health);

}  // namespace hitweave::python
