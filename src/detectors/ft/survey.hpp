#pragma once

#include "detectors/survey.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::ft {

Survey survey(const Conditions& conditions);

}  // namespace hitweave::ft
