#pragma once

// PANDA's magnets follow the beam's momentum. The ranges are those in which PandaRoot's PndMultiField picks its maps.

#include <optional>

#include "hitweave/settings.hpp"

namespace hitweave::straws {

inline constexpr const char* kBeamMomentum = "beam.momentum_gev";

/// The integral of the dipole's map for 8.9 GeV/c, as measured from the deflection of PandaRoot's tracks.
inline constexpr double kNominalDipoleTm = 1.176;

/// `replaces` are the detector's other ways to state its field.
Setting beam_momentum_setting(std::vector<std::string> replaces);

double dipole_tm_for(double beam_gev);
double solenoid_t_for(double beam_gev);

/// The beam for which a dipole of this integral is made, if it is close to one of PandaRoot's maps.
std::optional<double> beam_gev_for(double dipole_tm);

}  // namespace hitweave::straws
