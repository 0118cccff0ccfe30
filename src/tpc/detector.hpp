#pragma once

#include "core/detector.hpp"

namespace hitweave::tpc {

const Detector& detector();

}  // namespace hitweave::tpc
