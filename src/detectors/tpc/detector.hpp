#pragma once

#include "detectors/detector.hpp"

namespace hitweave::tpc {

const Detector& detector();

}  // namespace hitweave::tpc
