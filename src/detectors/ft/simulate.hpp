#pragma once

#include <memory>

#include "detectors/detector.hpp"
#include "detectors/straws/signals.hpp"

namespace hitweave::ft {

/// Muons through the solenoid, the dipole and the straws, with scattering, energy loss, inefficiency
/// and noise. It integrates the equations of motion in double precision and shares no code with the fit.
std::unique_ptr<Simulator> make_simulator(const Conditions& conditions);

/// The tracker alone, for particles from elsewhere.
std::unique_ptr<straws::Exposure> make_exposure(const Conditions& conditions);

}  // namespace hitweave::ft
