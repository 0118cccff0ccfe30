#pragma once

#include "core/detector.hpp"

namespace hitweave::ft {

const Detector& detector();

}  // namespace hitweave::ft
