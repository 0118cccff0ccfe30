#pragma once

#include <memory>

#include "detectors/detector.hpp"
#include "detectors/straws/signals.hpp"

namespace hitweave::stt {

/// Pions through the solenoid and the straws, with scattering, energy loss, loopers, inefficiency and noise, as events
/// or as a stream in bursts. It steps in double precision and shares no code with the fit.
std::unique_ptr<Simulator> make_simulator(const Conditions& conditions);

/// The tracker alone, for particles from elsewhere.
std::unique_ptr<straws::Exposure> make_exposure(const Conditions& conditions);

}  // namespace hitweave::stt
