#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::velo {

std::map<std::string, Schema> truth_schemas();
std::map<std::string, Schema> evaluated_schemas();

/// docs/velo.md defines the figures.
std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result);

}  // namespace hitweave::velo
