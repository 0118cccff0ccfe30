#include "flow/calibration/round.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/keys.hpp"

namespace hitweave::calibration {
namespace {

/// Near the wire a hit's side is chosen to fit, and near the wall its radius is cut off. Either would bend r(t).
void place_on_curve(const math::Curve& curve, double straw_radius, Contact& contact) {
  const double margin = std::min(2.0 * contact.hit_sigma, 0.12 * straw_radius);
  const double radius = contact.fitted_radius;
  if (radius < margin || radius > straw_radius - margin) return;
  const auto next = std::upper_bound(curve.y.begin() + 1, curve.y.end() - 1, radius) - curve.y.begin();
  const double rise = curve.y[next] - curve.y[next - 1];
  contact.knot = static_cast<int>(next) - 1;
  contact.share = static_cast<float>(std::clamp((radius - curve.y[next - 1]) / rise, 0.0, 1.0));
  contact.speed = static_cast<float>(rise / (curve.x[next] - curve.x[next - 1]));
}

std::vector<Contact> contacts_in(const Setup& setup, const Constants& constants, const Table& table) {
  const auto floats = [&](const char* name) { return table[name].values<float>(); };
  const auto ids = table["straw"].values<int>();
  const auto hits = table["hit"].values<std::int64_t>();
  const auto on_track = table["on_track"].values<std::uint8_t>();
  const auto sides = table["side"].values<std::int8_t>();
  const auto residuals = floats("residual_cm"), sigmas = floats("sigma_cm"), radii = floats("radius_cm");
  const auto distances = floats("distance_cm"), along = floats("along_cm"), angles = floats("angle_rad");
  std::vector<math::Curve> curves;
  for (const Response& response : constants.responses)
    curves.push_back(setup.has_times ? response.radius_of_time() : math::Curve());
  const bool has_sigma_curve = setup.detector.files.contains("straw.resolution");
  const double mean_sigma = constants.mean_sigma();

  std::vector<Contact> contacts(table.rows());
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    Contact& own = contacts[i] = {setup.straw_with(ids[i]),
                                  static_cast<int>(hits[i]),
                                  on_track[i] != 0,
                                  static_cast<float>(sides[i]),
                                  residuals[i],
                                  sigmas[i],
                                  distances[i],
                                  along[i],
                                  angles[i],
                                  0,
                                  0,
                                  -1,
                                  0,
                                  0};
    if (!own.is_on_track) continue;
    const int kind = setup.straws[own.straw].kind;
    own.hit_sigma = static_cast<float>(has_sigma_curve ? constants.responses[kind].sigma(radii[i]) : mean_sigma);
    own.fitted_radius = std::abs(own.side * radii[i] - static_cast<float>(own.force()) * own.hit_sigma * own.hit_sigma);
    if (setup.has_times) place_on_curve(curves[kind], setup.radii[kind], own);
  }
  return contacts;
}

/// A whole track is weighed down, because a weight for each hit would pull on the modes that tracks hardly see.
double weight_of(std::span<const Contact> contacts) {
  constexpr double kMostChi2ByChance = 1.7;  // for each hit
  double chi2 = 0;
  double allowed = 0;
  for (const Contact& own : contacts) {
    chi2 += own.is_on_track ? own.force() * own.residual : 0;
    allowed += own.is_on_track ? kMostChi2ByChance : 0;
  }
  return chi2 > allowed ? allowed * allowed / (chi2 * chi2) : 1;
}

}  // namespace

Round::Round(const Setup& setup, const Constants& constants, const Tables& result)
    : contacts(contacts_in(setup, constants, result["residuals"])) {
  const Table& events = result["events"];
  const Table& found = result["tracks"];
  const Column& n_tracks = events["n_tracks"];
  const auto sizes = found["n_residuals"].values<int>();
  const Column* p_gev = found.find("p_gev");
  for (std::size_t event = 0, next = 0; event < events.rows(); ++event) {
    for (std::int64_t left = n_tracks.integer(event); left > 0; --left) {
      const double p = p_gev != nullptr ? p_gev->number(tracks.size()) : 0;
      FoundTrack track{next, next + sizes[tracks.size()], std::numeric_limits<int>::max(), 0, 1, p > 0 ? p : 1};
      for (; next < track.last; ++next) {
        Contact& own = contacts[next];
        if (own.row < 0) continue;
        own.row += setup.is_stream() ? 0 : static_cast<int>(setup.batch.event_offsets[event]);
        track.first_row = std::min(track.first_row, own.row);
        track.last_row = std::max(track.last_row, own.row + 1);
        hits_on_tracks += own.is_on_track ? 1 : 0;
      }
      if (!setup.is_stream()) {
        track.first_row = static_cast<int>(setup.batch.event_offsets[event]);
        track.last_row = static_cast<int>(setup.batch.event_offsets[event + 1]);
      }
      track.weight = weight_of(of(track));
      tracks.push_back(track);
    }
  }
  if (setup.survey.check_momenta) momenta = setup.survey.check_momenta(found);
  hits_searched = sum_of(events["n_hits"], 0, events.rows());
  for (const SetAside& kind : setup.detector.set_aside) {
    if (const Column* counts = events.find(kind.column)) hits_searched -= sum_of(*counts, 0, events.rows());
  }
}

}  // namespace hitweave::calibration
