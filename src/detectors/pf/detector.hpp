#pragma once

#include "detectors/detector.hpp"

namespace hitweave::pf {

const Detector& detector();

}  // namespace hitweave::pf
