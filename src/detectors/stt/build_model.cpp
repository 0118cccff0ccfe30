#include "detectors/stt/build_model.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/stt/response.hpp"
#include "detectors/stt/workspace.hpp"
#include "math/elementary.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::stt {
namespace {

float narrow(double value) { return static_cast<float>(value); }

DriftCurve in_steps(const math::Curve& curve) {
  const double step = curve.x.back() / DriftCurve::kSteps;
  DriftCurve steps{narrow(1 / step), narrow(curve.x.back()), {}, {}, 1, 0, 1e3F};
  for (int i = 0; i < DriftCurve::kSteps; ++i) {
    double speed = (curve((i + 1) * step) - curve(i * step)) / step;
    // Hits from before t0 are told by their negative radius, however gently the curve begins.
    if (i == 0) speed = std::max(speed, curve.y.back() / curve.x.back());
    steps.cm_per_ns[i] = narrow(speed);
    steps.radius_at_zero[i] = narrow(curve((i + 1) * step) - speed * (i + 1) * step);
  }
  return steps;
}

void add_rows(const Geometry& geometry, Model& model) {
  const int axial = geometry.first_stereo + geometry.n_layers - geometry.first_outer;
  model.inner_rows = {0, geometry.first_stereo};
  model.outer_rows = {geometry.first_stereo, axial};
  model.stereo_rows = {axial, geometry.n_layers};
  model.least_depth = model.least_stereo_depth = HUGE_VALF;
  for (int layer = 0; layer < geometry.n_layers; ++layer) {
    const bool is_stereo = geometry.is_stereo(layer);
    int& index = model.row_of_layer[layer] = layer;
    if (layer >= geometry.first_stereo)
      index += is_stereo ? axial - geometry.first_stereo : geometry.first_stereo - geometry.first_outer;
    // An empty row has its layer's depth.
    const double usual = std::ranges::max(geometry.rows[layer], {}, &TubeRow::n_slots).depth;
    for (int sector = 0; sector < kSectors; ++sector) {
      const TubeRow& row = geometry.rows[layer][sector];
      SectorRows& rows = model.rows[sector];
      const float depth = rows.depth[index] = narrow(row.n_slots > 0 ? row.depth : usual);
      rows.first_u[index] = narrow(row.first_u);
      rows.slots_per_cm[index] = narrow(1 / row.pitch);
      rows.n_slots[index] = narrow(row.n_slots);
      rows.first_slot[index] = row.first_slot;
      float& least = is_stereo ? model.least_stereo_depth : model.least_depth;
      float& most = is_stereo ? model.most_stereo_depth : model.most_depth;
      least = std::min(least, depth);
      most = std::max(most, depth);
    }
  }
  std::ranges::transform(geometry.sector_cos, std::begin(model.sector_cos), narrow);
  std::ranges::transform(geometry.sector_sin, std::begin(model.sector_sin), narrow);
  std::ranges::copy(geometry.first_slot, std::begin(model.first_slot));
  model.z_middle = narrow(geometry.z_middle);
  model.slack = narrow(geometry.slack);
}

void add_straws(const Geometry& geometry, const Response& response, Constants& constants) {
  Model& model = constants.model;
  constants.hits.slot_of_id.assign(std::ranges::max(geometry.tubes, {}, &Tube::id).id + 1, straws::kUnknownStraw);
  constants.wires.assign(kMaxSlots, {300, -200});
  constants.skews.resize(kMaxSlots);
  constants.tubes.resize(kMaxSlots);
  constants.time_offsets.resize(kMaxSlots);
  constants.names.assign(kMaxSlots, {straws::kUnknownStraw, 0});
  constants.hits.delays_ns.resize(kMaxSlots);
  for (const Tube& tube : geometry.tubes) {
    const bool is_masked = response.channels.masked.contains(tube.id);
    const double low = tube.z_low - geometry.z_middle;
    const double high = tube.z_high - geometry.z_middle;
    const double flight = std::sqrt(tube.x * tube.x + tube.y * tube.y) / physics::kLightCmPerNs;
    const double sweep = std::sqrt(tube.dx_dz * tube.dx_dz + tube.dy_dz * tube.dy_dz) * std::max(-low, high);
    constants.hits.slot_of_id[tube.id] = is_masked ? straws::kMaskedStraw : tube.slot;
    constants.names[tube.slot] = {is_masked ? straws::kMaskedStraw : tube.id, tube.layer};
    constants.wires[tube.slot] = {narrow(tube.x), narrow(tube.y)};
    constants.skews[tube.slot] = {narrow(tube.dx_dz), narrow(tube.dy_dz), narrow(low), narrow(high)};
    constants.time_offsets[tube.slot] = narrow(response.time_offset(tube.id));
    constants.hits.delays_ns[tube.slot] = response.time_offset(tube.id) + flight;
    model.stereo_sweep = std::max(model.stereo_sweep, narrow(sweep));
    model.layer_straws[tube.layer] += is_masked ? 0 : 1;

    Straw& straw = constants.tubes[tube.slot];
    straw.layer = static_cast<std::int16_t>(tube.layer);
    straw.sector = static_cast<std::uint8_t>(tube.sector);
    std::vector<int> neighbours = geometry.neighbours_of(tube);
    straw.masked_neighbours = static_cast<std::uint8_t>(std::erase_if(neighbours, [&](int slot) {
      return response.channels.masked.contains(geometry.tubes[geometry.tube_of_slot[slot]].id);
    }));
    std::ranges::sort(neighbours);
    neighbours.resize(kNeighbours, -1);
    std::ranges::transform(neighbours, std::begin(straw.neighbours),
                           [](int slot) { return static_cast<std::int16_t>(slot); });
  }
}

/// Seeds run from the first layer of each pair to the second. Layers that the geometry lacks are left out.
Pass with_pivots(Pass pass, const Geometry& geometry, std::initializer_list<std::pair<int, int>> pairs) {
  std::ranges::fill(pass.partner, -1);
  for (auto [first, second] : pairs) {
    first = std::max(first, 0);
    second = std::min(second, geometry.n_layers - 1);
    if (second - first < 2) continue;
    pass.partner[first] = static_cast<std::int8_t>(second);
    pass.pivot_layers |= 1U << first | 1U << second;
  }
  return pass;
}

/// Pivot layers count from the skewed block, so that they fall alike in every geometry. The first two passes have the
/// paper's, and want long, clean tracks. The third takes what it can get, and the loose one needs no pivot layers.
void add_passes(const Geometry& geometry, Model& model) {
  const int inner = geometry.first_stereo;
  const int outer = geometry.first_outer;
  model.passes[0] = with_pivots(
      {.longest_secant = 2.2F, .min_triplet_hits = 3, .most_neighbours = 7, .min_hits = 14, .min_mean_score = 0.82F},
      geometry, {{inner - 7, inner - 2}});
  model.passes[1] = with_pivots(
      {.longest_secant = 2.2F, .min_triplet_hits = 3, .most_neighbours = 5, .min_hits = 9, .min_mean_score = 0.85F},
      geometry, {{outer + 1, outer + 4}});
  model.passes[2] = with_pivots({.longest_secant = 3.2F,
                                 .min_triplet_hits = 2,
                                 .most_neighbours = 5,
                                 .min_hits = kMinArcHits,
                                 .min_mean_score = 0.7F},
                                geometry,
                                {{inner - 8, inner - 5},
                                 {inner - 4, inner - 1},
                                 {outer, outer + 3},
                                 {outer + 3, outer + 6},
                                 {outer + 6, outer + 8}});
  model.passes[0].in_stream.least_segment_score = 6;
  model.passes[1].in_stream.skips_neighbours = true;
  model.passes[2].in_stream.has_runner_up = false;
  Pass& loose = model.passes[kLoosePass] = {.longest_secant = 0,
                                            .min_triplet_hits = 1,
                                            .most_neighbours = 4,
                                            .min_hits = kMinArcHits,
                                            .min_mean_score = 0.7F};
  for (int layer = 0; layer < geometry.n_layers; ++layer)
    loose.pivot_layers |= geometry.is_stereo(layer) ? 0 : 1U << layer;
}

}  // namespace

Material material_of(const Settings& settings) {
  constexpr double kAcrossStrawsCm = 25;
  const double straws_x0_per_cm = settings.number("material.straws_x0_per_m") / 100;
  const double pipe_x0 = settings.number("material.pipe_x0");
  const double silicon_x0 = settings.number("material.vertex_detector_x0");
  return {.straws_scattering_per_cm =
              narrow(straws_x0_per_cm * physics::scattering_per_x0(kAcrossStrawsCm * straws_x0_per_cm)),
          .inner_scattering_per_x0 = narrow(physics::scattering_per_x0(pipe_x0 + silicon_x0)),
          .straws_grams_per_cm = narrow(straws_x0_per_cm * physics::kStraws.grams_per_x0),
          .pipe_x0 = narrow(pipe_x0),
          .vertex_detector_x0 = narrow(silicon_x0),
          .mass = narrow(settings.number("material.mass_gev"))};
}

Constants build_model(const Conditions& conditions) {
  // The resolution, and the flight along the beam, stretch the time that one track's hits span.
  constexpr double kCoincidenceLeewayNs = 15;
  const Settings& settings = conditions.settings;
  const Geometry geometry = load_geometry(conditions);
  const Response response = load_response(conditions, geometry);
  Constants constants{};
  Model& model = constants.model;
  add_rows(geometry, model);
  add_straws(geometry, response, constants);
  add_passes(geometry, model);
  const double longest = response.radius_of_time.x.back();
  model.straw_radius = narrow(response.straw_radius);
  model.sigma = narrow(response.sigma);
  model.drift = in_steps(response.radius_of_time);
  // The chance that a stray hit fits goes with 1 / (dr/dt), whose logarithm rises about evenly from the wire to the
  // wall.
  constexpr float kWorthSpread = 0.33F;
  model.drift.wall_cm = narrow(response.radius_of_time.y.back());
  model.drift.worth_at_wire = 1 + kWorthSpread;
  model.drift.worth_per_cm = -2 * kWorthSpread / model.drift.wall_cm;
  model.straight_drift = in_steps({{0, longest}, {0, 1.1 * response.straw_radius}});
  model.coincidence = static_cast<int>((longest + kCoincidenceLeewayNs) * kTicksPerNs);
  model.gev_per_cm = narrow(physics::kGevPerTeslaCm * settings.number("field.bz_t"));
  model.beam = {narrow(settings.number("beam.x_cm")), narrow(settings.number("beam.y_cm")),
                narrow(settings.number("beam.z_cm"))};
  model.material = material_of(settings);
  const double primaries = settings.number("vertex.primary_share");
  // Among other collisions' hits, a wide gate costs more tracks than the hits that it saves.
  constexpr double kShareOfGateInStream = 0.75;
  const double gate = settings.number("fit.hit_gate") * response.sigma;
  model.cuts = {narrow(gate),
                narrow(kShareOfGateInStream * gate),
                narrow(settings.number("vertex.sigma_cm")),
                narrow(settings.number("vertex.sigma_z_cm")),
                narrow(2 * math::log(primaries / (1 - primaries))),
                narrow(settings.number("stream.collision_gap_ns")),
                narrow(settings.number("select.max_chi2_per_ndf")),
                settings.flag("select.drop_debris"),
                static_cast<int>(settings.integer("select.min_hits"))};

  const double drift = constants.hits.coincidence_ns = longest + kCoincidenceLeewayNs;
  // A seed reads hits within one drift time of its pivot. Each of a pass's two rounds of claims carries their
  // influence to rivals two drift times off, and the triplets and their neighbours another one.
  constants.hits.reach_ns = (kPasses * (2 * 2 + 3) + 3) * drift + (2 * kMostLinks + 2) * kUnsureLinkNs;
  constants.hits.overlap_hits = settings.integer("limits.max_overlap_hits");
  return constants;
}

}  // namespace hitweave::stt
