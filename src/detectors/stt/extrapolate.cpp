#include "detectors/stt/extrapolate.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/straws/magnet_models.hpp"
#include "detectors/stt/build_model.hpp"
#include "detectors/stt/columns.hpp"
#include "detectors/stt/workspace.hpp"
#include "math/elementary.hpp"
#include "physics/extrapolation.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::stt {
namespace {

/// A helix at its closest approach, as a track at the plane of that z.
physics::UncertainTrack at_closest_approach(const Table& tracks, std::size_t row, const Settings& settings) {
  const auto own = [&](const char* name) { return tracks[name].number(row); };
  const double cos = math::cos(own("phi_rad"));
  const double sin = math::sin(own("phi_rad"));
  const double per_dip = 1 / own("tan_dip");
  const double tx = cos * per_dip;
  const double ty = sin * per_dip;
  const double secant_squared = 1 + own("tan_dip") * own("tan_dip");
  const double curvature = own("curvature_per_cm");
  const double qop = own("charge") == 0 ? 0 : own("charge") / (own("pt0_gev") * std::sqrt(secant_squared));
  // With another z0 the helix meets the plane at another point, where it has turned a little.
  const double turn_per_z0 = -curvature * per_dip;
  const physics::Matrix5 jacobian{
      {{-sin, 0, 0, -tx, 0},
       {cos, 0, 0, -ty, 0},
       {0, -ty, 0, -ty * turn_per_z0, -tx * per_dip},
       {0, tx, 0, tx * turn_per_z0, -ty * per_dip},
       {0, 0, curvature == 0 ? 0 : qop / curvature, 0, -qop * own("tan_dip") / secant_squared}}};
  return {{own("z0_cm"),
           {settings.number("beam.x_cm") - own("d0_cm") * sin, settings.number("beam.y_cm") + own("d0_cm") * cos, tx,
            ty, qop},
           per_dip > 0 ? 1.0 : -1.0},
          physics::transported(physics::covariance_in(tracks, row, kPerigeeSigmaNames, kPerigeeCorrelationNames),
                               jacobian)};
}

/// The vertex detector and the straws, as sheets at the z at which a track crosses them on its way out.
physics::Matter matter_for(const physics::UncertainTrack& track, double tan_dip, double mass,
                           const Settings& settings) {
  constexpr double kFirstStrawCm = 16;
  constexpr double kLastStrawCm = 41;
  constexpr double kStrawsFromCm = -40;
  constexpr double kStrawsToCm = 110;
  constexpr int kSheets = 5;
  constexpr double kLossGevPerX0 = 0.04;
  constexpr double kWithoutFieldQop = 1;
  const Material material = material_of(settings);
  physics::Matter matter{.scattering_per_x0 = material.inner_scattering_per_x0,
                         .loss_gev_per_x0 = kLossGevPerX0,
                         .mass_gev = mass,
                         .unmeasured_qop = track.parameters[4] == 0 ? kWithoutFieldQop : 0};
  const double inner_x0 = material.vertex_detector_x0 / track.stretch() + material.pipe_x0 * std::abs(tan_dip);
  const double to_middle =
      std::clamp<double>(kVertexDetectorCm * tan_dip, -kVertexDetectorLengthCm, kVertexDetectorLengthCm) / 2;
  matter.sheets.push_back({track.z + to_middle, inner_x0});
  const double step = (kLastStrawCm - kFirstStrawCm) / kSheets;
  for (int i = 0; i < kSheets; ++i) {
    const double z = track.z + tan_dip * (kFirstStrawCm + (i + 0.5) * step);
    if (z > kStrawsFromCm && z < kStrawsToCm)
      matter.sheets.push_back({z, settings.number("material.straws_x0_per_m") / 100 * step * std::abs(tan_dip)});
  }
  std::ranges::stable_sort(matter.sheets, {}, &physics::Matter::Sheet::z);
  return matter;
}

}  // namespace

Table extrapolate(const Conditions& conditions, const Table& tracks, double z_cm) {
  const Settings& settings = conditions.settings;
  const physics::Field field{{straws::solenoid_model(settings.number("field.bz_t"))}};
  return physics::table_of_tracks(tracks.rows(), z_cm, [&](std::size_t row) -> std::optional<physics::UncertainTrack> {
    const double tan_dip = tracks["tan_dip"].number(row);
    if (tracks["has_z"].integer(row) == 0 || tan_dip == 0) return std::nullopt;
    physics::UncertainTrack track = at_closest_approach(tracks, row, settings);
    const physics::Matter matter = matter_for(track, tan_dip, tracks["mass_gev"].number(row), settings);
    return physics::carry(field, matter, z_cm, track) ? std::optional(track) : std::nullopt;
  });
}

}  // namespace hitweave::stt
