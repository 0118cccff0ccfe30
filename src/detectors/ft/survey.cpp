#include "detectors/ft/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/conditions.hpp"
#include "detectors/ft/field.hpp"
#include "detectors/ft/material.hpp"
#include "detectors/ft/response.hpp"
#include "detectors/straws/magnets.hpp"
#include "physics/units.hpp"
#include "quality/statistics.hpp"

namespace hitweave::ft {
namespace {

void widen_roads(Settings& settings, double sigma) {
  constexpr double kSigmas = 4;
  constexpr const char* kKey = "find.line_tolerance_cm";
  settings.set(kKey,
               std::clamp(std::round(kSigmas * sigma * 100) / 100, settings.number(kKey), settings.at(kKey).highest));
}

/// The momentum of an antiproton that has scattered elastically off a proton at rest, from the conservation of
/// energy and momentum.
double elastic_gev(double beam_gev, double slope_squared) {
  const double mass = physics::kProtonMassGev;
  const double total = std::sqrt(beam_gev * beam_gev + mass * mass) + mass;
  const double along_squared = beam_gev * beam_gev / (1 + slope_squared);
  return 2 * mass * total * std::sqrt(along_squared) / (total * total - along_squared);
}

/// Nothing unless the negative tracks, and they alone, have a clear peak near the elastic momentum.
std::optional<Survey::MomentumCheck> check_elastic_peak(double beam_gev, const Table& tracks) {
  constexpr double kWidestMiss = 0.08;  // of the beam's q/p
  constexpr double kLeastTracks = 30;
  constexpr double kPeakSigmas = 1.5;
  std::vector<double> misses;
  std::vector<double> sigmas;
  double positive = 0;
  for (std::size_t row = 0; row < tracks.rows(); ++row) {
    const double qop = tracks["qop_per_gev"].number(row);
    const double slope = std::hypot(tracks["tx"].number(row), tracks["ty"].number(row));
    const double miss = 1 / elastic_gev(beam_gev, slope * slope) - std::abs(qop);
    if (std::abs(miss) * beam_gev > kWidestMiss) continue;
    positive += qop > 0 ? 1 : 0;
    if (qop > 0) continue;
    misses.push_back(miss);
    sigmas.push_back(tracks["sigma_qop_per_gev"].number(row));
  }
  if (misses.empty()) return std::nullopt;
  std::ranges::sort(misses);
  const double half_width = kPeakSigmas * quality::median(sigmas).value();
  const auto around = [&](double middle) {
    return std::span(std::ranges::lower_bound(misses, middle - half_width),
                     std::ranges::upper_bound(misses, middle + half_width));
  };
  double peak = std::ranges::max(misses, {}, [&](double miss) { return around(miss).size(); });
  for (int round = 0; round < 5; ++round) {
    const std::span<const double> own = around(peak);
    peak = std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size());
  }
  // Inelastic collisions leave less momentum, so they lie on one side.
  const auto in_peak = static_cast<double>(around(peak).size());
  const auto beside = static_cast<double>(around(peak - 3 * half_width).size());
  if (in_peak < kLeastTracks + 3 * beside || 2 * positive > in_peak) return std::nullopt;
  return Survey::MomentumCheck{peak, fmt::format("{} elastic antiprotons of the {} GeV/c beam", in_peak, beam_gev)};
}

}  // namespace

Survey survey(const Conditions& conditions) {
  const Geometry geometry = load_geometry(conditions);
  const Response response = load_response(conditions, geometry);
  const Material material(conditions.settings);
  const math::Curve field = load_dipole(conditions).on_axis;
  Survey all{.layers = {},
             .track_parameters = 4,
             .widest_sigma = 0.12,
             .allow_for = widen_roads,
             .most_turn_rad = 0.002,
             .radius_of_time = response.radius_of_time};
  for (int index = 0; index < kLayers; ++index) {
    const Layer& own = geometry[index];
    if (own.wires.empty()) continue;
    const double cosine = cosine_of(own.tilt);
    const double from = all.layers.empty() ? own.z : all.layers.front().z;
    const double bend =
        physics::kGevPerTeslaCm * math::integrate(from, own.z, [&](double z) { return field(z) * (own.z - z); });
    if (!all.layers.empty()) {
      all.layers.back().scattering =
          material.scattering_per_x0 * (material.layer_x0 + material.gap_x0_per_cm * (own.z - all.layers.back().z));
    }
    // The fit takes a double layer as one measurement, so both of its layers must keep one direction.
    Survey::Layer layer{
        index + 1, response.straw_radius, {}, index / 2, {cosine, -own.tilt * cosine, 0}, {0, 0, 1}, own.z, {}, bend};
    for (const Wire& wire : own.wires) layer.straws.push_back(wire.id);
    all.layers.push_back(layer);
    if (bend != 0) all.track_parameters = 5;
  }
  if (all.track_parameters == 5 && is_stated(conditions, straws::kBeamMomentum))
    all.check_momenta = std::bind_front(check_elastic_peak, conditions.settings.number(straws::kBeamMomentum));
  return all;
}

}  // namespace hitweave::ft
