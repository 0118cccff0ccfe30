#include "detectors/ft/health.hpp"

namespace hitweave::ft {
namespace {

/// Without a field, scattering alone fakes some 300 times a particle's momentum. A slow one then fits only loosely.
constexpr auto is_straight = [](float p_gev, float looseness) { return p_gev > (looseness > 0 ? 30.0F : 300.0F); };

}  // namespace

/// docs/health.md has the shares of sound and unsound samples between which these limits lie.
std::vector<TrackHealth> track_health(const Settings& settings) {
  TrackHealth health{
      0.40,
      50,
      "Likely causes are a wrong t0 (drift.offsets), radii in another unit than the column's name says, a wrong field, "
      "bad alignment, and another detector's hits or geometry.",
      {{"loose_tracks", 0.85,
        tracks_where("looseness", "p_gev", [](float looseness, float /*p*/) { return looseness > 0; }),
        "are loose: they fit only with more scattering than the material explains. Likely causes are bad alignment and "
        "a wrong field."},
       {"bad_fits", 0.7,
        tracks_where<std::uint8_t>("chi2", "ndf", [](float chi2, float ndf) { return chi2 > 2 * ndf; }),
        "have a chi2 of over 2 per degree of freedom. Likely causes are a wrong t0 or drift curve, and bad "
        "alignment."}}};
  if (settings.number("field.scale") != 0 && settings.number("field.dipole_tm") != 0) {
    health.symptoms.push_back(
        {"straight_tracks", 0.5, tracks_where("p_gev", "looseness", is_straight),
         "are straight but for their scattering. Was the dipole off? Then set field.dipole_tm=0."});
  }
  return {health};
}

}  // namespace hitweave::ft
