#pragma once

#include "detectors/detector.hpp"

namespace hitweave::stt {

const Detector& detector();

}  // namespace hitweave::stt
