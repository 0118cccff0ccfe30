#include "detectors/ft/build_model.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "detectors/ft/field.hpp"
#include "detectors/ft/geometry.hpp"
#include "detectors/ft/material.hpp"
#include "detectors/ft/response.hpp"
#include "detectors/straws/event_layout.hpp"
#include "physics/kick_map.hpp"
#include "physics/units.hpp"

namespace hitweave::ft {
namespace {

using math::integrate;
using straws::kMaskedStraw;
using straws::kUnknownStraw;
using straws::sample;

float narrow(double value) { return static_cast<float>(value); }

int y_span_of(const Wire& wire) {
  const auto steps = [](double y) {
    return static_cast<int>(std::clamp<double>(std::round(y / kYStep), 1 - kYBias, kYBias - 1));
  };
  return steps(wire.y_centre + wire.y_reach) * (1 << 16) + steps(wire.y_centre - wire.y_reach) + kYBias;
}

Cuts cuts_from(const Settings& settings, const Dipole& dipole) {
  const auto number = [&](const char* key) { return narrow(settings.number(key)); };
  const auto count = [&](const char* key) { return static_cast<int>(settings.integer(key)); };
  return {.max_event_hits = count("limits.max_event_hits"),
          .max_slope = number("find.max_slope"),
          .max_qop = 1 / number("find.min_p_gev"),
          .line_tolerance = number("find.line_tolerance_cm"),
          .field_tolerance = number("find.field_tolerance") * narrow(dipole.doubt),
          .y_slope_reach = number("find.y_slope_reach"),
          .max_mismatch = number("find.max_mismatch"),
          .min_view_hits = count("find.min_view_hits"),
          .min_track_hits = count("select.min_hits"),
          .hit_gate = number("fit.hit_gate"),
          .max_chi2_per_ndf = number("select.max_chi2_per_ndf"),
          .max_shared = number("select.max_shared"),
          .max_looseness = number("fit.max_looseness") * narrow(dipole.doubt)};
}

std::array<int, kLayers> layers_by_slot() {
  std::array<int, kLayers> layers{};
  for (int layer = 0; layer < kLayers; ++layer) layers[slot_of(layer)] = layer;
  return layers;
}

/// Where tracks can be: within the straws, and on straight lines from one layer's edges to the next one's.
class Outline {
 public:
  explicit Outline(const Geometry& geometry) {
    constexpr double kMarginCm = 0.5;
    for (const Layer& layer : geometry) {
      if (layer.wires.empty() || (!edges_[0].x.empty() && layer.z <= edges_[0].x.back())) continue;
      double height = kMarginCm;
      for (const Wire& wire : layer.wires) height = std::max(height, std::abs(wire.y_centre) + wire.y_reach);
      const std::array edges{layer.wires.front().u - kMarginCm, layer.wires.back().u + kMarginCm, height};
      for (std::size_t i = 0; i < edges.size(); ++i) {
        edges_[i].x.push_back(layer.z);
        edges_[i].y.push_back(edges[i]);
      }
    }
  }

  [[nodiscard]] physics::Rectangle at(double z) const {
    return {edges_[0](z), edges_[1](z), -edges_[2](z), edges_[2](z)};
  }

 private:
  std::array<math::Curve, 3> edges_;
};

class ModelBuilder {
 public:
  explicit ModelBuilder(const Conditions& conditions)
      : settings_(conditions.settings),
        geometry_(load_geometry(conditions)),
        dipole_(load_dipole(conditions)),
        material_(settings_),
        response_(load_response(conditions, geometry_)) {
    place_absent_layers();
  }

  Constants build() {
    Constants constants{};
    Model& model = constants.model;
    model.cuts = cuts_from(settings_, dipole_);
    for (int station = 0; station < kStations; ++station)
      model.stations[station] = station_at(station, constants.kicks);
    for (int layer = 0; layer < kLayers; ++layer) add_to_view(model, layer);
    add_kicks(add_stops(model), constants);
    add_dipole(model);
    add_straws(constants);

    const double radius = response_.straw_radius;
    model.straw_radius = narrow(radius);
    model.max_radius = narrow(1.1 * radius);
    const auto variance = [&](double at) { return response_.sigma_of_radius(at) * response_.sigma_of_radius(at); };
    model.hit_sigma = narrow(std::sqrt(integrate(0, radius, variance) / radius));
    sample(response_.sigma_of_radius, 0, radius, model.sigma_of_radius);
    const math::Curve& drift = response_.radius_of_time;
    sample(drift, drift.x.front(), drift.x.back(), model.radius_of_time);
    return constants;
  }

 private:
  /// An absent layer has no straws and no material. It stands where its station's next one does.
  void place_absent_layers() {
    for (int first = 0; first < kLayers; first += kStationLayers) {
      Layer* layers = &geometry_[first];
      for (int i = kStationLayers - 2; i >= 0; --i)
        layers[i].z = layers[i].wires.empty() ? layers[i + 1].z : layers[i].z;
      for (int i = 1; i < kStationLayers; ++i) layers[i].z = std::max(layers[i].z, layers[i - 1].z);
    }
  }

  [[nodiscard]] double centre_of(int station) const {
    return (geometry_[station * kStationLayers].z + geometry_[(station + 1) * kStationLayers - 1].z) / 2;
  }

  /// The fit takes the two layers of a double one as one measurement, which halves its work.
  [[nodiscard]] bool has_close_mate(int layer) const {
    constexpr double kWidestGap = 1.5;
    constexpr double kSameTilt = 1e-5;
    const Layer& own = geometry_[layer];
    const Layer& mate = geometry_[layer ^ 1];
    return !own.wires.empty() && !mate.wires.empty() && std::abs(own.z - mate.z) < kWidestGap &&
           std::abs(own.tilt - mate.tilt) < kSameTilt;
  }

  [[nodiscard]] double stop_for(int layer) const {
    return has_close_mate(layer) ? (geometry_[layer].z + geometry_[layer ^ 1].z) / 2 : geometry_[layer].z;
  }

  [[nodiscard]] double kick(double from, double to) const {
    return physics::kGevPerTeslaCm * integrate(from, to, std::cref(field_));
  }

  [[nodiscard]] Station station_at(int index, std::vector<physics::KickCell>& kicks) const {
    constexpr double kLongestHopCm = 60;  // keeps a slow track's path well within `find.field_tolerance`
    const double here = centre_of(index);
    const double middle = centre_of(kFt34);
    constexpr double kLeastHalfLengthCm = 1;
    const double half = std::max(here - geometry_[index * kStationLayers].z, kLeastHalfLengthCm);
    const auto weighted = [&](double dz) { return field_(here + dz) * (1 - std::abs(dz) / half); };
    Station station{
        .z = narrow(here),
        .kick = narrow(kick(middle, here)),
        .field = physics::add_kick_plane(dipole_.field, {here - half, here, here + half}, outline_.at(here), kicks),
        .field_on_axis = narrow(physics::kGevPerTeslaCm * integrate(-half, half, weighted)),
        .per_length = narrow(1 / half),
        .to_ft34 = {},
        .z_last_stop = narrow(stop_for((index + 1) * kStationLayers - 1)),
        .first_stop = 0};
    if (index == kFt34) return station;
    Route& route = station.to_ft34;
    route.hops = std::clamp(static_cast<int>(std::ceil(std::abs(middle - here) / kLongestHopCm)), 1, kMostHops);
    route.dz = narrow((middle - here) / route.hops);
    const auto along = [&](int hop) { return here + (middle - here) * std::clamp(hop, 0, route.hops) / route.hops; };
    for (int hop = 0; hop <= route.hops; ++hop) {
      route.planes[hop] = physics::add_kick_plane(dipole_.field, {along(hop - 1), along(hop), along(hop + 1)},
                                                  outline_.at(along(hop)), kicks);
    }
    return station;
  }

  void add_to_view(Model& model, int index) const {
    constexpr double kNominalTilt = 0.0875;  // 5 degrees, for a layer that is absent
    const Layer& layer = geometry_[index];
    View& view = model.views[slot_of(index) / kViewLayers];
    const int i = slot_of(index) % kViewLayers;
    const double centre = centre_of(index / kStationLayers);
    const double dz = layer.z - centre;
    view.dz[i] = narrow(dz);
    const auto weighted = [&](double share) { return field_(centre + share * dz) * (1 - share); };
    view.kick[i] = narrow(physics::kGevPerTeslaCm * dz * integrate(0, 1, weighted));
    view.tilt[i] = narrow(layer.tilt);
    view.gain[i] = view_of(index) == kAxial ? 1.0F : narrow(-1 / (layer.wires.empty() ? kNominalTilt : layer.tilt));
    view.per_gain[i] = 1 / std::abs(view.gain[i]);
    for (const Wire& wire : layer.wires)
      view.y_reach = std::max(view.y_reach, narrow(std::abs(wire.y_centre) + wire.y_reach));
  }

  /// Returns the z of each.
  std::vector<double> add_stops(Model& model) const {
    const double field_error = settings_.number("fit.loose_field_error") * dipole_.doubt;
    const double layer_x0 = material_.layer_x0;
    double z = stop_for(kLayers - 1);
    std::vector<double> places;
    const auto add = [&](double to, double x0, bool is_between_stations) -> Stop& {
      x0 += material_.gap_x0_per_cm * (z - to);
      // A field map is least sure behind FT34, where no layer checks it and tracks are far off the axis.
      const double unsure_kick = to > centre_of(kFt34) && is_between_stations ? field_error * kick(z, to) : 0;
      // Steps and cells of a finite size get each kick wrong by about this share, which counts as scattering does.
      constexpr double kSteppingError = 0.002;
      const double misstep = kSteppingError * kick(z, to);
      const double scattering = material_.scattering_per_x0 * x0 + misstep * misstep;
      if (!places.empty()) {
        Stop& previous = model.stops[model.n_stops - 1];
        previous.dz = narrow(to - z);
        previous.scattering = narrow(scattering);
        previous.untidiness = narrow(kScatteringPerLooseness * scattering + unsure_kick * unsure_kick);
        previous.loss = narrow(material_.loss_gev_per_x0 * x0);
      }
      places.push_back(z = to);
      Stop& stop = model.stops[model.n_stops++];
      stop.slots[0] = stop.slots[1] = -1;
      return stop;
    };
    // Steps of this length keep the path of a 0.5 GeV/c track well within its scattering.
    constexpr double kLongestStep = 28;
    constexpr int kMostSteps = (kMaxStops - 1 - kLayers) / 2 + 1;
    for (int last = kLayers - 1; last >= 0; last -= has_close_mate(last) ? 2 : 1) {
      const int first = has_close_mate(last) ? last - 1 : last;
      const double to = stop_for(last);
      const bool enters = last % kStationLayers == kStationLayers - 1;
      const int steps = enters ? std::min(static_cast<int>(std::ceil((z - to) / kLongestStep)), kMostSteps) : 1;
      for (int left = steps; left > 1; --left) add(z + (to - z) / left, 0, true);
      Stop& stop = add(to, geometry_[last].wires.empty() ? 0 : (last - first + 1) * layer_x0, false);
      stop.tilt = narrow(geometry_[last].tilt);
      stop.half_gap = narrow(geometry_[last].z - to);
      stop.slots[0] = slot_of(first);
      stop.slots[1] = slot_of(last);
      stop.double_layer_bit = 1 << last / 2;
      if (enters) model.stations[last / kStationLayers].first_stop = model.n_stops - 1;
    }
    add(geometry_.front().z, 0, false);
    const double station_x0 =
        kStationLayers * layer_x0 + material_.gap_x0_per_cm * (centre_of(kFt56) - centre_of(kFt12)) / 2;
    model.scattering_angle = narrow(std::sqrt(material_.scattering_per_x0 * station_x0));
    model.mass_squared = narrow(material_.mass_gev * material_.mass_gev);
    model.z_first = narrow(geometry_.front().z);
    return places;
  }

  void add_kicks(const std::vector<double>& places, Constants& constants) const {
    for (std::size_t i = 0; i < places.size(); ++i) {
      const physics::Neighbours z{places[i == 0 ? i : i - 1], places[i], places[std::min(i + 1, places.size() - 1)]};
      constants.model.stops[i].field = physics::add_kick_plane(dipole_.field, z, outline_.at(z.own), constants.kicks);
    }
  }

  void add_dipole(Model& model) const {
    const double from = centre_of(kFt12);
    const double to = centre_of(kFt56);
    const double total = kick(from, to);
    model.has_field = total != 0;
    const double moment = physics::kGevPerTeslaCm * integrate(from, to, [&](double z) { return z * field_(z); });
    model.z_bend = narrow(model.has_field ? std::clamp(moment / total, from, to) : centre_of(kFt34));
    // A dipole this weak deflects a track by little more than it scatters.
    constexpr double kWeakKick = 0.01;
    model.assumed_qop = narrow(kWeakKick * kWeakKick / (kWeakKick * kWeakKick + total * total) /
                               settings_.number("field.assumed_p_gev"));
  }

  void add_straws(Constants& constants) const {
    const std::array layers = layers_by_slot();
    for (int slot = 0; slot < kLayers; ++slot) {
      for (const Wire& wire : geometry_[layers[slot]].wires) {
        constants.entry_of_id.resize(std::max<std::size_t>(constants.entry_of_id.size(), wire.id + 1), kUnknownStraw);
        const bool is_masked = response_.channels.masked.contains(wire.id);
        constants.entry_of_id[wire.id] =
            is_masked ? kMaskedStraw : slot << 16 | static_cast<int>(constants.straws.size());
        constants.names.push_back({is_masked ? kMaskedStraw : wire.id, layers[slot] + 1});
        constants.straws.push_back({narrow(wire.u), y_span_of(wire)});
        constants.time_offsets.push_back(narrow(response_.channels.time_offset(wire.id)));
      }
      constants.model.first_straw[slot + 1] = static_cast<int>(constants.straws.size());
    }
  }

  const Settings& settings_;
  Geometry geometry_;
  Outline outline_{geometry_};
  Dipole dipole_;
  const math::Curve& field_ = dipole_.on_axis;
  Material material_;
  Response response_;
};

}  // namespace

Constants build_model(const Conditions& conditions) { return ModelBuilder(conditions).build(); }

}  // namespace hitweave::ft
