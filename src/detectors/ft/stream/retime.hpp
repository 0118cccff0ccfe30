#pragma once

#include <cstdint>

#include "detectors/ft/kernels/pick_hits.hpp"
#include "detectors/ft/stream/flight.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// A hit against a fitted track.
struct Passing {
  float from_wire;  // across the track
  float radius, speed, sigma;

  HITWEAVE_FN Passing(const Model& model, float distance, float drift_time) : from_wire(distance) {
    const Drift drift = drift_at(model, drift_time);
    radius = drift.radius;
    speed = drift.speed;
    sigma = evaluate(model.sigma_of_radius, radius);
  }

  [[nodiscard]] HITWEAVE_FN float residual() const { return radius - abs(from_wire); }

  /// With Tukey's weight, which is 0 at `gate` standard deviations.
  HITWEAVE_FN void add_to(FlightFit& fit, float path, float gate) const {
    constexpr float kLeastSpeed = 1e-5F;  // cm/ns
    const float per_sigma = 1.0F / sigma;
    const float weight = max(1.0F - square(residual() * per_sigma / gate), 0.0F);
    fit.add(path, residual() / max(speed, kLeastSpeed), square(weight * speed * per_sigma));
  }
};

HITWEAVE_FN float dz_of(const Model& model, int slot) { return model.views[slot / kViewLayers].dz[slot % kViewLayers]; }

/// Fits t0 and the speed of flight to the hits along each fitted track, and then lets it choose its hits and their
/// sides afresh.
struct Retime {
  static constexpr const char* kName = "PickHits";
  Workspace work;

  HITWEAVE_FN void operator()(int item) const {
    constexpr float kTrackErrorCm = 0.05F;
    const Model& model = *work.model;
    const FitSlot fit(work, item);
    Trail& trail = work.trails[work.trail_of_fit[item]];
    Window window(work, trail.pivot);
    PickHits::Shared picked;
    const auto passing = [&](int i) {
      const int slot = picked.slot[i];
      return Passing(model, picked.drift[i],
                     picked.variance[i] - arrival_at(model, trail, slot / kStationLayers, dz_of(model, slot)));
    };

    int count = 0;
    for (int slot = 0; slot < kLayers; ++slot) {
      fit.forget(slot);
      if (slot / kStationLayers > fit.block.seed_station[fit.lane]) continue;
      if (slot % kStationLayers == 0) window.begin_at(arrival_at(model, trail, slot / kStationLayers, 0.0F));
      FitBlock::Crossing& crossing = fit.block.crossings[slot];
      const float u = fit(crossing.u);
      const float secant = picked.secant[slot] = fit(crossing.secant);
      window.near(slot, u, (model.straw_radius + kTrackErrorCm) * secant, [&](int entry) {
        fit.hits.hit[count] = entry;
        picked.slot[count] = slot;
        picked.wire[count] = window.entries.u[entry];
        picked.drift[count] = (u - window.entries.u[entry]) / secant;
        picked.variance[count] = window.time_of(entry);
        const bool reaches = PickHits::reaches(work.straws[work.slot[window.rows[entry]]].y_span, fit(crossing.y));
        count += static_cast<int>(reaches) & static_cast<int>(count < kMaxTrackHits);
      });
    }

    const float qop = fit(fit.block.parameter[physics::forward::kQop]);
    const float light = slowness_of(qop, model.mass_squared);
    const float heavy = slowness_of(qop, kProtonMassSquared);
    FlightFit flight;
    for (int i = 0; i < count; ++i) {
      const int slot = picked.slot[i];
      passing(i).add_to(flight, path_to(model, trail, slot / kStationLayers, dz_of(model, slot)),
                        1.5F * model.cuts.hit_gate);
    }
    const float slower = flight.best_slower(light - trail.slowness, abs(heavy - light));
    trail.t0 += flight.t0_change(slower);
    trail.slowness += slower;

    int kept = 0;
    for (int i = 0; i < count; ++i) {
      const Passing hit = passing(i);
      fit.hits.hit[kept] = fit.hits.hit[i];
      picked.slot[kept] = picked.slot[i];
      picked.wire[kept] = picked.wire[i];
      picked.drift[kept] = copy_sign(max(hit.radius, 0.0F), hit.from_wire);
      picked.variance[kept] = square(hit.sigma);
      kept += abs(hit.residual()) < model.cuts.hit_gate * hit.sigma ? 1 : 0;
    }
    PickHits::measure_layers(SoloTeam(), picked, fit, kept);
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
