#pragma once

#include "detectors/detector.hpp"

namespace hitweave::straws {

const Detector& detector();

}  // namespace hitweave::straws
