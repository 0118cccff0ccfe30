#include "detectors/ft/health.hpp"

#include <fmt/format.h>

#include "core/conditions.hpp"
#include "detectors/straws/magnets.hpp"

namespace hitweave::ft {
namespace {

void follow_beam(Conditions& conditions) {
  if (!is_stated(conditions, straws::kBeamMomentum)) return;
  Settings& settings = conditions.settings;
  const double beam = settings.number(straws::kBeamMomentum);
  if (!is_stated(conditions, "field.dipole_tm") && !is_stated(conditions, "field.map"))
    settings.set("field.dipole_tm", straws::dipole_tm_for(beam));
}

std::string describe_dipole(const Conditions& conditions) {
  const Settings& settings = conditions.settings;
  const double dipole = settings.number("field.dipole_tm");
  const double beam = settings.number(straws::kBeamMomentum);
  const double scale = settings.number("field.scale");
  std::string text = fmt::format("a dipole of {:.4g} T m", dipole);
  if (is_stated(conditions, straws::kBeamMomentum) && dipole == straws::dipole_tm_for(beam))
    text += fmt::format(", for a beam of {} GeV/c", beam);
  if (const Table* map = table_in(conditions, "field.map")) text = "the map in " + map->name;
  return scale == 1 ? text : fmt::format("{}, times {}", text, scale);
}

/// Without a field, scattering alone fakes some 300 times a particle's momentum. A slow one then fits only loosely.
constexpr auto is_straight = [](float p_gev, float looseness) { return p_gev > (looseness > 0 ? 30.0F : 300.0F); };

}  // namespace

RunCondition field_condition() {
  return {"field",         {"field.dipole_tm", straws::kBeamMomentum, "field.map"},
          {"field.scale"}, "beam.momentum_gev=8.9, with the momentum of your beam; or set field.dipole_tm or field.map",
          follow_beam,     describe_dipole};
}

/// docs/health.md has the shares of sound and unsound samples between which these limits lie.
TrackHealth track_health(const Settings& settings) {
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
  return health;
}

}  // namespace hitweave::ft
