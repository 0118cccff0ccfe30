#include "detectors/straws/planes/build_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "detectors/straws/event_layout.hpp"
#include "detectors/straws/planes/bases.hpp"
#include "detectors/straws/tables.hpp"

namespace hitweave::straws::planes {
namespace {

float narrow(double value) { return static_cast<float>(value); }

/// The steepest track that stays within the stand for as many layers as it needs.
double steepest_in(const Model& model) {
  constexpr double kSteepest = 5;
  double width = 0;
  double depth = HUGE_VAL;
  for (int i = 0; i < model.n_layers; ++i) {
    const Layer& layer = model.layers[i];
    const double length = model.n_parameters == kParameters ? layer.v_high - layer.v_low : 0;
    const double reach = std::max(-layer.u_low, layer.u_high);
    width = std::max(width, std::sqrt(4 * reach * reach + length * length));
    if (const int last = i + model.cuts.min_layers - 1; last < model.n_layers)
      depth = std::min<double>(depth, std::abs(model.layers[last].normal.origin - layer.normal.origin));
  }
  return width < kSteepest * depth ? width / depth : kSteepest;
}

void add_cuts(const Settings& settings, Model& model) {
  Cuts& cuts = model.cuts;
  const auto number = [&](const char* key) { return narrow(settings.number(key)); };
  cuts = {.max_event_hits = static_cast<int>(settings.integer("limits.max_event_hits")),
          .min_layers = static_cast<int>(settings.integer("select.min_layers")),
          .max_slope = number("find.max_slope"),
          .hit_gate = number("fit.hit_gate"),
          .max_shared = number("select.max_shared"),
          .demand = {number("select.min_layer_share"), number("select.max_chi2_per_ndf")}};
  if (cuts.min_layers == 0) {
    cuts.min_layers =
        std::max(model.n_layers / 2 + 1, model.n_parameters + (model.n_layers > model.n_parameters + 2 ? 2 : 1));
  } else if (cuts.min_layers <= model.n_parameters || cuts.min_layers > model.n_layers) {
    throw InputError(fmt::format("select.min_layers must be from {} to {} in this geometry", model.n_parameters + 1,
                                 model.n_layers));
  }
  if (cuts.max_slope == 0) cuts.max_slope = narrow(steepest_in(model));
}

/// A ghost that is accepted takes the hits of several tracks. So the first passes take only what leaves no doubt, and
/// the user's cuts apply to the hits that are left after those.
void add_passes(Model& model) {
  // With so many layers more than a line needs, a few that are missing leave no doubt either.
  constexpr float kSureSurplus = 8.5F;
  constexpr float kOneInTen = 0.89F, kOneInFive = 0.79F;
  const float sure_share =
      std::clamp((narrow(model.n_parameters) + kSureSurplus) / narrow(model.n_layers), kOneInFive, kOneInTen);
  const Demand least = model.cuts.demand;
  const std::array<std::pair<int, Demand>, 3> tiers{
      {{kSurePasses, {sure_share, 2.2F}}, {kMaxBases, {kOneInFive, 3}}, {kMaxBases, least}}};
  for (const auto& [bases, demand] : tiers) {
    // Tracks that share a cluster need a pass each.
    for (int i = 0; i < std::clamp(model.n_bases, 2, bases); ++i) {
      model.passes[model.n_passes++] = {
          i % model.n_bases,
          {std::max(demand.layer_share, least.layer_share), std::min(demand.chi2_per_ndf, least.chi2_per_ndf)}};
    }
  }
}

/// Returns the root mean square of each layer's resolution.
std::vector<double> add_kinds(const Conditions& conditions, const Geometry& geometry, Model& model) {
  std::vector<double> radii;
  std::vector<double> sigmas;
  for (int i = 0; i < model.n_layers; ++i) {
    const double radius = geometry.layers[i].radius;
    const auto known = std::ranges::find_if(radii, [&](double other) { return is_same_radius(radius, other); });
    const int kind = model.layers[i].kind = static_cast<int>(known - radii.begin());
    const math::Curve sigma = resolution_of(conditions, radius);
    sigmas.push_back(std::sqrt(math::integrate(0, radius, [&](double at) { return sigma(at) * sigma(at); }) / radius));
    if (known != radii.end()) continue;
    if (kind == kMaxKinds)
      throw InputError(fmt::format("{} has straws of over {} different radii", geometry.name, kMaxKinds));
    radii.push_back(radius);
    sample(sigma, 0, radius, model.kinds[kind].sigma_of_radius);
    if (const std::optional<math::Curve> drift = load_drift_curve(conditions, radius))
      sample(*drift, drift->x.front(), drift->x.back(), model.kinds[kind].radius_of_time);
  }
  return sigmas;
}

void add_layer(const WirePlane& plane, const Channels& channels, bool is_projection, Constants& constants) {
  constexpr float kEndless = 1e9F;  // a projection knows nothing along the wires
  Model& model = constants.model;
  const int index = model.n_layers++;
  Layer& layer = model.layers[index] = {plane_for_kernels(plane),
                                        narrow(plane.radius),
                                        0,
                                        narrow(plane.wires.front().u - plane.radius),
                                        narrow(plane.wires.back().u + plane.radius),
                                        kEndless,
                                        -kEndless,
                                        0};
  model.is_tilted = model.is_tilted || layer.is_tilted;
  for (const Wire& wire : plane.wires) {
    const bool is_masked = channels.masked.contains(wire.id);
    if (!is_masked) constants.entry_of_id[wire.id] = index << 16 | static_cast<int>(constants.straws.size());
    const Straw straw{narrow(wire.u), narrow(wire.lean), narrow(wire.depth),
                      is_projection ? -kEndless : narrow(wire.v_low), is_projection ? kEndless : narrow(wire.v_high)};
    constants.straws.push_back(straw);
    constants.time_offsets.push_back(narrow(channels.time_offset(wire.id)));
    constants.names.push_back({is_masked ? kMaskedStraw : wire.id, plane.label});
    const double stray = std::abs(wire.lean) * std::max(-wire.v_low, wire.v_high) + std::abs(wire.depth);
    layer.reach = std::max(layer.reach, narrow(plane.radius + stray));
    layer.v_low = std::min(layer.v_low, straw.v_low);
    layer.v_high = std::max(layer.v_high, straw.v_high);
  }
  model.first_straw[index + 1] = static_cast<int>(constants.straws.size());
}

}  // namespace

math::Curve resolution_of(const Conditions& conditions, double straw_radius) {
  return load_resolution(conditions, straw_radius)
      .value_or(math::Curve{{0}, {conditions.settings.number("straw.sigma_cm")}});
}

Constants build_model(const Conditions& conditions) {
  Geometry geometry = load_geometry(conditions);
  const std::set<int> ids = geometry.ids();
  const Channels channels = load_channels(conditions, ids);
  Constants constants{};
  constants.entry_of_id.assign(*ids.rbegin() + 1, kUnknownStraw);
  for (const int id : channels.masked) constants.entry_of_id[id] = kMaskedStraw;
  // A layer that is masked as a whole is not expected to have hits.
  std::erase_if(geometry.layers, [&](const WirePlane& layer) {
    return std::ranges::all_of(layer.wires, [&](const Wire& wire) { return channels.masked.contains(wire.id); });
  });

  Model& model = constants.model;
  model.n_parameters = geometry.is_projection ? 2 : kParameters;
  for (const WirePlane& layer : geometry.layers) add_layer(layer, channels, geometry.is_projection, constants);
  model.rows_per_layer = std::min(kRoadRows / std::max(model.n_layers, 1), kMostRowsPerLayer);
  for (int i = 0; i < 3; ++i) std::ranges::transform(geometry.axes[i], model.axes[i], narrow);
  std::ranges::transform(geometry.origin, model.origin, narrow);
  add_cuts(conditions.settings, model);
  add_search(geometry, add_kinds(conditions, geometry, model), model);
  add_passes(model);
  return constants;
}

}  // namespace hitweave::straws::planes
