#pragma once

#include "detectors/detector.hpp"

namespace hitweave::ft {

const Detector& detector();

}  // namespace hitweave::ft
