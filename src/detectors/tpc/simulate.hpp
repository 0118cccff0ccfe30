#pragma once

#include <memory>

#include "detectors/detector.hpp"

namespace hitweave::tpc {

/// Hadrons, decay products and looping electrons in the gas, from pp to central Pb-Pb, with noise and merged clusters.
std::unique_ptr<Simulator> make_simulator(const Conditions& conditions);

}  // namespace hitweave::tpc
