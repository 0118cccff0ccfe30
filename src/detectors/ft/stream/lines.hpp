#pragma once

#include <cstdint>

#include "detectors/ft/stream/window.hpp"
#include "math/least_squares.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN int station_of(const Workspace& work, Pivot pivot) {
  return work.layer_of_straw[work.slot[pivot.row]] / kStationLayers;
}

/// Fits a seed's line and its t0 to the axial hits along it, and claims those.
struct Lines {
  static constexpr const char* kName = "Lines";
  static constexpr int kRoom = 20;
  Workspace work;
  int pass;

  struct Hit {
    float dz, u, time, weight;  // u from the seed's line
    int link, layer;
  };

  HITWEAVE_FN static float closeness(float miss_in_gates) { return max(1.0F - square(miss_in_gates), 0.0F); }

  HITWEAVE_FN void operator()(int item) const {
    constexpr float kSeedErrorCm = 0.15F;
    constexpr float kGates[]{2.5F, 1.5F};  // in line tolerances: the fit closes in on its hits
    const Model& model = *work.model;
    Line& line = work.lines[item];
    const int station = station_of(work, line.pivot);
    const View& view = model.views[2 * station + kAxial];
    const Guess seed = line.guess;
    const float secant_squared = fused(seed.tx, seed.tx, 1.0F);
    const float secant = sqrt(secant_squared);
    const float bend = seed.qop * secant * secant_squared;
    Window window(work, line.pivot);
    window.begin_at(line.t0);

    Hit hits[kRoom + 1];
    int count = 0;
    for (int layer = 0; layer < kViewLayers; ++layer) {
      const float x = fused(view.dz[layer], less_product(seed.tx, bend, view.kick[layer]), seed.x);
      window.near(station * kStationLayers + layer, x, model.straw_radius * secant + kSeedErrorCm, [&](int entry) {
        hits[count] = {
            view.dz[layer], window.entries.u[entry] - x, window.time_of(entry), window.entries.weight[entry], 2 * entry,
            layer};
        count = min(count + 1, kRoom);
      });
    }
    line.score = 0.0F;
    if (count <= model.cuts.min_view_hits) return;

    const float tolerance = model.cuts.line_tolerance * secant_squared;
    float position = 0.0F;
    float slope = 0.0F;
    float t0 = line.t0;
    math::LeastSquares<3, float> fit;
    for (const float gate : kGates) {
      // These only damp the step, in units of a hit's weight.
      constexpr float kDamping[]{0.01F, 1.0F, 2e-6F};
      fit = {};
      for (int i = 0; i < count; ++i) {
        const Hit& hit = hits[i];
        const Drift drift = drift_at(model, hit.time - t0);
        const float from_wire = fused(slope, hit.dz, position) - hit.u;
        const float side = copy_sign(secant, from_wire);
        const float miss = side * drift.radius - from_wire;
        fit.add({1.0F, hit.dz, side * drift.speed}, miss, square(closeness(miss / (gate * tolerance))));
      }
      for (int i = 0; i < 3; ++i) fit.add_prior(i, 0.0F, kDamping[i]);
      fit.factorise();
      fit.solve(fit.pull);
      position += fit.pull[0];
      slope += fit.pull[1];
      t0 += fit.pull[2];
    }

    float score = 0.0F;
    float of_layer = 0.0F;
    for (std::int16_t& link : line.links) link = kNoLink;
    for (int i = 0; i < count; ++i) {
      const Hit& hit = hits[i];
      const float from_wire = fused(slope, hit.dz, position) - hit.u;
      const float own =
          hit.weight * closeness((abs(from_wire) - secant * drift_at(model, hit.time - t0).radius) / tolerance);
      if (line.links[hit.layer] == kNoLink) of_layer = 0.0F;
      if (!(own > of_layer)) continue;
      line.links[hit.layer] = static_cast<std::int16_t>(hit.link + (from_wire > 0.0F ? 1 : 0));
      score += own - of_layer;
      of_layer = own;
    }
    constexpr float kMostShiftNs = 30;
    if (!(score > to_float(model.cuts.min_view_hits)) || !(abs(t0 - line.t0) < kMostShiftNs)) return;
    line.guess = moved(seed, kAxial, {score, position, slope, 0.0F});
    line.slope_error = model.hit_sigma * secant_squared * sqrt(fit.variance(1));
    line.t0 = t0;
    line.score = score;
    const std::uint64_t claim = claim_of(work, pass, kOfLines, score, line.pivot, 0);
    for (const int link : line.links) {
      if (link != kNoLink) atomic_max(work.claim[window.rows[hit_of(link)]], claim);
    }
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
