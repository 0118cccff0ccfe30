#include "detectors/ft/extrapolate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "detectors/ft/build_model.hpp"
#include "detectors/ft/field.hpp"
#include "detectors/ft/material.hpp"
#include "detectors/ft/response.hpp"
#include "detectors/straws/magnet_models.hpp"
#include "physics/extrapolation.hpp"
#include "physics/plane_columns.hpp"

namespace hitweave::ft {
namespace {

using physics::UncertainTrack;
using namespace physics::plane_columns;

class Extrapolator {
 public:
  Extrapolator(const Conditions& conditions, const Table& tracks, double z)
      : tracks_(tracks), z_(z), geometry_(load_geometry(conditions)), material_(conditions.settings) {
    Dipole dipole = load_dipole(conditions);
    const std::optional<double> solenoid = solenoid_tesla(conditions, dipole);
    if (!solenoid && z < straws::kSolenoidReachCm) {
      throw InputError(
          "the way upstream leads through the solenoid, whose field this dipole does not tell. Give field.solenoid_t "
          "among the settings");
    }
    field_ = std::move(dipole.field);
    field_.maps.push_back(straws::solenoid_model(solenoid.value_or(0)));
    unmeasured_qop_ = build_model(conditions).model.assumed_qop;
    const Response response = load_response(conditions, geometry_);
    const auto weight = [&](double radius) {
      return 1 / (response.sigma_of_radius(radius) * response.sigma_of_radius(radius));
    };
    hit_weight_ = math::integrate(0, response.straw_radius, weight) / response.straw_radius;
  }

  [[nodiscard]] std::optional<UncertainTrack> operator()(std::size_t row) const {
    UncertainTrack track{{tracks_["z_cm"].number(row), {}},
                         physics::covariance_in(tracks_, row, kSigmaNames, kCorrelationNames)};
    for (int i = 0; i < 5; ++i) track.parameters[i] = tracks_[kParameterNames[i]].number(row);
    physics::Matter matter = material_.in_the_way(geometry_, slope_in_pipe(track));
    matter.unmeasured_qop = unmeasured_qop_;
    const bool is_nearer_to_exit =
        tracks_.find("z_exit_cm") != nullptr && z_ > (track.z + tracks_["z_exit_cm"].number(row)) / 2;
    if (is_nearer_to_exit && !go_to_exit(row, matter, track)) return std::nullopt;
    return physics::carry(field_, matter, z_, track) ? std::optional(track) : std::nullopt;
  }

 private:
  /// Grazing the pipe changes a track's slope a lot, so the place where it came out tells the slope before it better.
  [[nodiscard]] double slope_in_pipe(UncertainTrack track) const {
    constexpr double kStepCm = 6;
    const double measured = std::hypot(track.parameters[2], track.parameters[3]);
    const std::vector<Material::PipeSection> pipe = material_.pipe();
    if (z_ >= track.z) return measured;
    while (track.z > pipe.front().z_end + kStepCm && physics::carry(field_, {}, track.z - kStepCm, track)) {
      const auto section = std::ranges::lower_bound(pipe, track.z, {}, &Material::PipeSection::z_end);
      if (section != pipe.end() && std::hypot(track.parameters[0], track.parameters[1]) < section->radius)
        return std::min(measured, section->radius / track.z);
    }
    return measured;
  }

  /// The fit gives the track at its exit, but not its errors there. Those depend only on where the hits are, so a
  /// filter that runs downstream finds them again.
  bool go_to_exit(std::size_t row, physics::Matter matter, UncertainTrack& track) const {
    constexpr double kUnknown = 1e4;  // times the variances that the whole fit leaves
    constexpr int kPerStation = kStationLayers / 2;
    constexpr std::array kHitCounts{"n_hits_ft12", "n_hits_ft34", "n_hits_ft56"};
    matter.scattering_per_x0 *= 1 + kScatteringPerLooseness * tracks_["looseness"].number(row);
    for (int i = 0; i < 5; ++i) {
      for (int j = 0; j < 5; ++j) track.covariance[i][j] *= i == j ? kUnknown : 0;
    }
    const auto lit = static_cast<std::uint32_t>(tracks_["double_layers"].integer(row));
    const double z_exit = tracks_["z_exit_cm"].number(row);
    for (int pair = 0; pair < kLayers / 2; ++pair) {
      if ((lit >> pair & 1) == 0) continue;
      const Layer& first = geometry_[2 * pair];
      const Layer& second = geometry_[2 * pair + 1];
      const Layer& layer = first.wires.empty() ? second : first;
      const double z = second.wires.empty() ? layer.z : (layer.z + second.z) / 2;
      if (!physics::carry(field_, matter, z, track)) return false;
      const int station = pair / kPerStation;
      const double hits = tracks_[kHitCounts[station]].number(row) /
                          std::popcount(lit >> (station * kPerStation) & ((1U << kPerStation) - 1));
      const double slope = track.parameters[2] - layer.tilt * track.parameters[3];
      physics::measure_u(track, layer.tilt, (1 + layer.tilt * layer.tilt + slope * slope) / (hits * hit_weight_));
    }
    if (!physics::carry(field_, matter, z_exit, track)) return false;
    for (std::size_t i = 0; i < kExitNames.size(); ++i) track.parameters[i] = tracks_[kExitNames[i]].number(row);
    return true;
  }

  const Table& tracks_;
  double z_;
  Geometry geometry_;
  Material material_;
  physics::Field field_;
  double unmeasured_qop_, hit_weight_;
};

}  // namespace

Table extrapolate(const Conditions& conditions, const Table& tracks, double z_cm) {
  const Extrapolator extrapolator(conditions, tracks, z_cm);
  return physics::table_of_tracks(tracks.rows(), z_cm, std::cref(extrapolator));
}

}  // namespace hitweave::ft
