#pragma once

#include "detectors/detector.hpp"

namespace hitweave::panda {

const Detector& detector();

}  // namespace hitweave::panda
