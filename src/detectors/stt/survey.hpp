#pragma once

#include "detectors/survey.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::stt {

Survey survey(const Conditions& conditions);

}  // namespace hitweave::stt
