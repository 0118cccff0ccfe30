#pragma once

#include "detectors/ft/kernels/event.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Hits of one layer measure the same u, so the filter takes their weighted mean.
struct LayerReading {
  float wire, drift, variance;
  float chi2;  // between them

  [[nodiscard]] HITWEAVE_FN LayerReading with(const LayerReading& hit, float secant) const {
    const float per_variance = 1.0F / (variance + hit.variance);
    const float share = variance * per_variance;
    return {wire + share * (hit.wire - wire), drift + share * (hit.drift - drift), share * hit.variance,
            chi2 + square((hit.wire - wire) / secant + hit.drift - drift) * per_variance};
  }
};

/// Lets each fitted track choose its hits and their sides afresh, in all layers. That drops wrong hits,
/// and adds those that the roads missed and the second hit that a steep track has in a layer.
struct PickHits {
  static constexpr const char* kName = "PickHits";
  static constexpr int kRegisters = 48;
  struct Shared {
    float u[kLayers], y[kLayers], secant[kLayers];
    using Column = float[kMaxTrackHits + kWidestLanes];
    Column wire, drift, variance;
    int slot[kMaxTrackHits + kWidestLanes];
  };
  Workspace work;

  static constexpr float kStepsPerChi2 = 256;

  template <class I, class F>
  HITWEAVE_FN static auto reaches(I y_span, F y) {
    constexpr float kBeyondStrawEnd = 1.5F;  // cm, as the track's y is known no better
    return y > to_float((y_span & 0xFFFF) - kYBias) * kYStep - kBeyondStrawEnd &&
           y < to_float(y_span >> 16) * kYStep + kBeyondStrawEnd;
  }

  /// Appends the station's hits that the track touches to the `count` so far, and returns the new count.
  template <class Team>
  HITWEAVE_FN static int pick(const Team& team, Shared& shared, const Event& event, const FitSlot& fit, int station,
                              int count) {
    const EventHits& hits = event.hits;
    const int first_slot = station * kStationLayers;
    const int first = event.first_hit[first_slot];
    const int length = event.first_hit[first_slot + kStationLayers] - first;
    const int found = team.pack(length, kMaxTrackHits - count, [&](Ints index, auto keep) {
      const int at = first + first_lane(index);
      const Ints slot = load(hits.slot + at);
      const auto of_track = [&](const float* by_layer) {
        return look_up(by_layer + first_slot, kStationLayers, slot & (kStationLayers - 1));
      };
      const Floats wire = load(hits.u + at);
      const Floats radius = select(index < length - 1, load(hits.radius + at), Floats(hits.radius[first + length - 1]));
      const Floats from_wire = of_track(shared.u) - wire;
      const Floats secant = of_track(shared.secant);
      const Floats sigma = evaluate(event.model.sigma_of_radius, radius);
      const Ints y_span = load(hits.y_span + at);
      const Packer append = keep(abs(abs(from_wire) - radius * secant) < event.model.cuts.hit_gate * sigma * secant &&
                                 reaches(y_span, of_track(shared.y)));
      append(fit.hits.hit + count, index + first);
      append(shared.slot + count, slot);
      append(shared.wire + count, wire);
      append(shared.drift + count, copy_sign(radius, from_wire));
      append(shared.variance + count, sigma * sigma);
    });
    return min(count + found, kMaxTrackHits);
  }

  /// Returns the chi2 between the layer's hits, in whole steps so that it can be summed in any order.
  HITWEAVE_FN static int measure_layer(const Shared& shared, const FitSlot& fit, int first, int count) {
    const int slot = shared.slot[first];
    const auto hit = [&](int i) { return LayerReading{shared.wire[i], shared.drift[i], shared.variance[i], 0.0F}; };
    LayerReading reading = hit(first);
    for (int i = first + 1; i < count && shared.slot[i] == slot; ++i)
      reading = reading.with(hit(i), shared.secant[slot]);
    fit.measure(slot, reading.wire, reading.drift, reading.variance);
    return truncate(kStepsPerChi2 * reading.chi2);
  }

  template <class Team>
  HITWEAVE_FN static void measure_layers(const Team& team, const Shared& shared, const FitSlot& fit, int count) {
    const auto disagreement = team.sum(count, [&](int hit) {
      return hit == 0 || shared.slot[hit - 1] != shared.slot[hit] ? measure_layer(shared, fit, hit, count) : 0;
    });
    team.once([&] {
      fit.hits.count = count;
      fit.hits.disagreement = to_float(static_cast<int>(disagreement)) * (1 / kStepsPerChi2);
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Event event(work, index);
    for (int i = 0; i < event.counts.fits; ++i) {
      const FitSlot fit(work, event.counts.first_fit + i);
      team.for_each(kLayers, [&](int slot) {
        FitBlock::Crossing& crossing = fit.block.crossings[slot];
        shared.u[slot] = fit(crossing.u);
        shared.y[slot] = fit(crossing.y);
        shared.secant[slot] = fit(crossing.secant);
        fit.forget(slot);
      });
      int count = 0;
      for (int station = 0; station <= fit.block.seed_station[fit.lane]; ++station) {
        count = pick(team, shared, event, fit, station, count);
      }
      measure_layers(team, shared, fit, count);
    }
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
