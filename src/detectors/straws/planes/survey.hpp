#pragma once

#include "detectors/survey.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::straws::planes {

Survey survey(const Conditions& conditions);

}  // namespace hitweave::straws::planes
