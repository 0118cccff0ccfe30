#pragma once

#include <cstdint>

#include "detectors/ft/stream/window.hpp"
#include "physics/units.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr auto kNsPerCm = static_cast<float>(1 / physics::kLightCmPerNs);

/// How much longer than light a particle takes for each cm: (1 / beta - 1) / c.
HITWEAVE_FN float slowness_of(float qop, float mass_squared) {
  return (sqrt(fused(mass_squared, square(qop), 1.0F)) - 1.0F) * kNsPerCm;
}

/// When the drift begins in a station's layer at `dz`. The hits' ticks allow for a flight along z at the speed of
/// light.
HITWEAVE_FN float path_to(const Model& model, const Trail& trail, int station, float dz) {
  return model.stations[station].z + trail.detour[station] + dz;
}
HITWEAVE_FN float arrival_at(const Model& model, const Trail& trail, int station, float dz) {
  return fused(trail.slowness, path_to(model, trail, station, dz), fused(trail.detour[station], kNsPerCm, trail.t0));
}

/// Turns the trail's t0, which was the time in its segment, into that at the target, for a light particle that has the
/// q/p and the direction of its guess in FT34.
HITWEAVE_FN void time_flight(const Model& model, Trail& trail) {
  const ForwardTrack<float> middle = state_of(trail.candidate.at[kFt34]);
  const auto excess = [&](int station) {
    return path_per_z(less_product(middle.sx, middle.qop, model.stations[station].kick), middle.sy) - 1.0F;
  };
  // The solenoid leaves the angle to the beam as it is.
  trail.detour[kFt12] = model.stations[kFt12].z * excess(kFt12);
  for (int station = kFt34; station < kStations; ++station) {
    const float length = model.stations[station].z - model.stations[station - 1].z;
    trail.detour[station] = fused(0.5F * length, excess(station - 1) + excess(station), trail.detour[station - 1]);
  }
  trail.slowness = slowness_of(middle.qop, model.mass_squared);
  trail.t0 -= arrival_at(model, trail, trail.station, 0.0F) - trail.t0;
}

/// A fit of t0 and the slowness to the drift times of a track's hits.
class FlightFit {
 public:
  enum Sum : std::uint8_t { kWeight, kLever, kLeverSquared, kLate, kLateLever, kSums };
  float sums[kSums];

  /// `late` is how much later than the trail says the hit's drift began, and `weight` 1 over the variance of that.
  HITWEAVE_FN void add(float path, float late, float weight) {
    const float lever = path - kMiddleCm;
    sums[kWeight] += weight;
    add_product(sums[kLever], weight, lever);
    add_product(sums[kLeverSquared], weight * lever, lever);
    add_product(sums[kLate], weight, late);
    add_product(sums[kLateLever], weight * late, lever);
  }

  /// The change of t0 that goes with one of the slowness, and the variance of that.
  [[nodiscard]] HITWEAVE_FN float t0_change(float slower) const {
    return (sums[kLate] - slower * sums[kLever]) * t0_variance() - slower * kMiddleCm;
  }
  [[nodiscard]] HITWEAVE_FN float t0_variance() const { return 1.0F / (sums[kWeight] + kLeastWeight); }

  /// -2 ln of the likelihood of a change of the slowness, less a constant.
  [[nodiscard]] HITWEAVE_FN float cost(float slower) const { return slower * (slower * curvature() - 2.0F * pull()); }

  /// The best change, if it is expected to be `mean` give or take `sigma`.
  [[nodiscard]] HITWEAVE_FN float best_slower(float mean, float sigma) const {
    return (pull() * square(sigma) + mean) / fused(curvature(), square(sigma), 1.0F);
  }

 private:
  static constexpr float kMiddleCm = 450;       // keeps the sums small
  static constexpr float kLeastWeight = 1e-3F;  // as if t0 were known to 30 ns

  [[nodiscard]] HITWEAVE_FN float pull() const { return sums[kLateLever] - sums[kLate] * sums[kLever] * t0_variance(); }
  [[nodiscard]] HITWEAVE_FN float curvature() const {
    return max(sums[kLeverSquared] - sums[kLever] * sums[kLever] * t0_variance(), 0.0F);
  }
};

inline constexpr auto kProtonMassSquared = static_cast<float>(physics::kProtonMassGev * physics::kProtonMassGev);

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
