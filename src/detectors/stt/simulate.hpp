#pragma once

#include <memory>

#include "detectors/detector.hpp"

namespace hitweave::stt {

/// Pions through the solenoid and the straws, with scattering, energy loss, loopers, inefficiency and noise, as events
/// or as a stream in bursts. It steps in double precision and shares no code with the fit.
std::unique_ptr<Simulator> make_simulator(const Conditions& conditions);

}  // namespace hitweave::stt
