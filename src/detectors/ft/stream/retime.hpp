#pragma once

#include <cstdint>

#include "detectors/ft/kernels/pick_hits.hpp"
#include "detectors/ft/stream/flight.hpp"
#include "math/exponentials.hpp"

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
  static constexpr const char* kName = "Retime";
  static constexpr int kThreads = 16;
  static constexpr int kPerLayer = 3;  // two straws of a steep track, and a hit of another collision
  struct Near {
    int entry;
    float from_wire, time;
  };
  struct Shared {
    Near near[kLayers][kPerLayer];
    int count[kLayers];
    FlightFit of_layer[kLayers], flight;
  };
  Workspace work;

  /// The flight says little of the mass, so the t0 that is reported is the mean of a light particle's t0 and a
  /// proton's, by their chances.
  HITWEAVE_FN static void retime(const Model& model, const FlightFit& flight, float qop, Trail& trail) {
    constexpr float kProtonCost = 1.5F;  // -2 ln of the odds that a track is one
    constexpr float kLeastSigmaNs = 0.3F;
    const float light = slowness_of(qop, model.mass_squared) - trail.slowness;
    const float heavy = slowness_of(qop, kProtonMassSquared) - trail.slowness;
    const float chance = math::chance_of(0.5F * (flight.cost(light) - flight.cost(heavy) - kProtonCost));
    const float apart = flight.t0_change(heavy) - flight.t0_change(light);
    trail.departure = trail.t0 + flight.t0_change(light) + chance * apart;
    trail.sigma_departure =
        sqrt(flight.t0_variance() + chance * (1.0F - chance) * square(apart) + square(kLeastSigmaNs));
    const float slower = flight.best_slower(light, abs(heavy - light));
    trail.t0 += flight.t0_change(slower);
    trail.slowness += slower;
  }

  /// Lists a layer's hits whose straws the track crosses.
  HITWEAVE_FN void look_at(int slot, const Window& window, const FitSlot& fit, const Trail& trail,
                           Shared& shared) const {
    constexpr float kTrackErrorCm = 0.05F;
    constexpr float kWiderGate = 1.5F;  // as the times are still off
    const Model& model = *work.model;
    FitBlock::Crossing& crossing = fit.block.crossings[slot];
    const float u = fit(crossing.u);
    const float secant = fit(crossing.secant);
    FlightFit flight{};
    int count = 0;
    window.near(slot, u, (model.straw_radius + kTrackErrorCm) * secant, [&](int entry) {
      if (count == kPerLayer || !PickHits::reaches(window.entries.y_span[entry], fit(crossing.y))) return;
      const Near hit =
          shared.near[slot][count++] = {entry, (u - window.entries.u[entry]) / secant, window.time_of(entry)};
      Passing(model, hit.from_wire, hit.time - arrival_at(model, trail, slot / kStationLayers, dz_of(model, slot)))
          .add_to(flight, path_to(model, trail, slot / kStationLayers, dz_of(model, slot)),
                  kWiderGate * model.cuts.hit_gate);
    });
    shared.count[slot] = count;
    shared.of_layer[slot] = flight;
  }

  /// Keeps up to two of those that it touches, and returns the chi2 between them in whole steps.
  HITWEAVE_FN int pick(int slot, const Window& window, const FitSlot& fit, const Trail& trail, Shared& shared) const {
    const Model& model = *work.model;
    const float arrival = arrival_at(model, trail, slot / kStationLayers, dz_of(model, slot));
    LayerReading reading{};
    int kept = 0;
    for (int i = 0; i < shared.count[slot] && kept < kMaxTrackHits / kLayers; ++i) {
      const Near near = shared.near[slot][i];
      const Passing hit(model, near.from_wire, near.time - arrival);
      if (!(abs(hit.residual()) < model.cuts.hit_gate * hit.sigma)) continue;
      const LayerReading own{window.entries.u[near.entry], copy_sign(max(hit.radius, 0.0F), hit.from_wire),
                             square(hit.sigma), 0.0F};
      reading = kept == 0 ? own : reading.with(own, fit(fit.block.crossings[slot].secant));
      shared.near[slot][kept++] = near;
    }
    shared.count[slot] = kept;
    fit.measure(slot, reading.wire, reading.drift, reading.variance);
    return truncate(PickHits::kStepsPerChi2 * reading.chi2);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    const Model& model = *work.model;
    const FitSlot fit(work, item);
    Trail& trail = work.trails[work.trail_of_fit[item]];
    Window window(work, trail.pivot);
    window.begin_at(arrival_at(model, trail, kFt34, 0.0F));
    const int slots = (fit.block.seed_station[fit.lane] + 1) * kStationLayers;
    team.for_each(slots, [&](int slot) { look_at(slot, window, fit, trail, shared); });
    team.for_each(FlightFit::kSums, [&](int sum) {
      float total = 0.0F;
      for (int slot = 0; slot < slots; ++slot) total += shared.of_layer[slot].sums[sum];
      shared.flight.sums[sum] = total;
    });
    team.once([&] { retime(model, shared.flight, fit(fit.block.parameter[physics::forward::kQop]), trail); });
    const auto disagreement = team.sum(slots, [&](int slot) { return pick(slot, window, fit, trail, shared); });
    const int count = team.scan(
        slots, [&](int slot) { return shared.count[slot]; },
        [&](int slot, int before) {
          for (int i = 0; i < shared.count[slot]; ++i) fit.hits.hit[before + i] = shared.near[slot][i].entry;
        });
    team.once([&] {
      fit.hits.count = count;
      fit.hits.disagreement = to_float(static_cast<int>(disagreement)) * (1 / PickHits::kStepsPerChi2);
    });
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
