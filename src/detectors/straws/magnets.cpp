#include "detectors/straws/magnets.hpp"

#include <cmath>

#include "core/conditions.hpp"

namespace hitweave::straws {
namespace {

constexpr double kLowestRangeEndsGev = 3;

}  // namespace

Setting beam_momentum_setting(std::vector<std::string> replaces) {
  return without_default(
      {kBeamMomentum, 8.9, "The antiproton beam's momentum, in GeV/c. It sets the magnets as PandaRoot does.", 1, 16},
      std::move(replaces));
}

double dipole_tm_for(double beam_gev) {
  constexpr double kMeasuredAtLowest = 0.197;
  if (beam_gev < kLowestRangeEndsGev) return kMeasuredAtLowest;
  // The dipole bends the beam by a fixed angle, so each map is in proportion to the momentum that it was made for.
  const double map_gev = beam_gev < 6 ? 4.06 : (beam_gev < 10 ? 8.9 : (beam_gev < 13 ? 11.91 : 15));
  return kNominalDipoleTm * (map_gev / 8.9);
}

std::optional<double> beam_gev_for(double dipole_tm) {
  constexpr double kTolerance = 0.05;
  for (const double beam_gev : {1.5, 4.06, 8.9, 11.91, 15.0}) {
    if (std::abs(dipole_tm / dipole_tm_for(beam_gev) - 1) < kTolerance) return beam_gev;
  }
  return std::nullopt;
}

double solenoid_t_for(double beam_gev) { return beam_gev > kLowestRangeEndsGev ? 2 : 1; }

}  // namespace hitweave::straws
