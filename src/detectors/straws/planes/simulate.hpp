#pragma once

#include <memory>

#include "detectors/detector.hpp"

namespace hitweave::straws::planes {

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions);

}  // namespace hitweave::straws::planes
