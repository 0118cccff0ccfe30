#pragma once

#include "core/detector.hpp"

namespace hitweave::velo {

const Detector& detector();

}  // namespace hitweave::velo
