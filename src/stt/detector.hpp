#pragma once

#include "core/detector.hpp"

namespace hitweave::stt {

const Detector& detector();

}  // namespace hitweave::stt
