#pragma once

#include <memory>

#include "detectors/detector.hpp"

namespace hitweave::pf {

/// Clusters with the sizes of LHCb's simulation, a few long curling trails among them, and noise of any occupancy.
/// The sample is a table of pixels.
std::unique_ptr<Simulator> make_simulator(const Conditions& conditions);

}  // namespace hitweave::pf
