#pragma once

#include "core/detector.hpp"

namespace hitweave::pf {

const Detector& detector();

}  // namespace hitweave::pf
