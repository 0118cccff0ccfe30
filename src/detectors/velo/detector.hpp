#pragma once

#include "detectors/detector.hpp"

namespace hitweave::velo {

const Detector& detector();

}  // namespace hitweave::velo
