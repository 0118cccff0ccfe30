#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::straws::planes {

std::map<std::string, Schema> truth_schemas();
std::map<std::string, Schema> evaluated_schemas();

std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result);

}  // namespace hitweave::straws::planes
