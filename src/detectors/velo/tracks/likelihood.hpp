#pragma once

// How much likelier some hits are as a track than as chance. A *score* is the logarithm of that ratio, in bits.

#include "detectors/velo/tracks/hit_index.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// In x and in y. Pixels of 0.055 mm give 0.016 alone, and less where they share their charge.
inline constexpr float kHitSigmaMm = 0.013F;

/// The VELO measures no momentum, but steep tracks are soft: p is about 0.36 GeV over the slope, and a station scatters
/// by 1.6 mrad GeV / p. These give the kink at a station, in each projection.
inline constexpr float kKinkPerSlope = 0.0042F;
inline constexpr float kLeastKink = 0.00025F;

/// A line that misses the beam by this much is taken to be as soft as one of slope 1.
inline constexpr float kSoftDistanceMm = 30.0F;

/// Within 0.05 of the truth, from the bits of the float.
HITWEAVE_FN Floats rough_log2(Floats value) { return fused(to_float(as_ints(value)), 0x1p-23F, -126.95F); }

/// A straight line through a hit, with the slopes from an earlier one that is `lever` away in z.
struct Line {
  Floats x, y, z, tx, ty, lever;

  [[nodiscard]] HITWEAVE_FN Floats x_at(Floats at_z) const { return fused(tx, at_z - z, x); }
  [[nodiscard]] HITWEAVE_FN Floats y_at(Floats at_z) const { return fused(ty, at_z - z, y); }
  [[nodiscard]] HITWEAVE_FN Floats squared_slope() const { return sum_of_squares(tx, ty); }
  [[nodiscard]] HITWEAVE_FN Floats squared_miss(const Hits& hit) const {
    return sum_of_squares(hit.x - x_at(hit.z), hit.y - y_at(hit.z));
  }

  /// The slope times the least distance from the beam line.
  [[nodiscard]] HITWEAVE_FN Floats moment() const { return less_product(x * ty, y, tx); }
};

/// Hits of different stations are much further apart than this.
inline constexpr float kLeastLeverMm = 1.0F;

HITWEAVE_FN Line line_through(const Hits& from, const Hits& to) {
  const Floats lever = max(abs(to.z - from.z), Floats(kLeastLeverMm));
  const Floats per_z = copy_sign(1.0F / lever, to.z - from.z);
  return {to.x, to.y, to.z, (to.x - from.x) * per_z, (to.y - from.y) * per_z, lever};
}

HITWEAVE_FN Floats kink_variance(Floats squared_slope) {
  return fused(squared_slope, square(kKinkPerSlope), square(kLeastKink));
}

/// Even an empty event has some chance hits.
HITWEAVE_FN float hits_per_station(const Pool& pool) {
  constexpr float kFewest = 4;
  return to_float(pool.count) * (1.0F / kStations) + kFewest;
}

/// The score of one more hit on a line. Its residual has Student's distribution with two degrees of freedom, because
/// the momentum is unknown. Chance hits are spread evenly in phi and in the logarithm of the radius, from 5 to 50 mm.
HITWEAVE_FN Floats score_of_hit(const Line& line, const Hits& hit, float hits_per_station) {
  constexpr float kLogOfRadii = 2.2F;
  constexpr float kFlattestSquaredSlope = 1e-4F;
  const Floats step = abs(hit.z - line.z);
  const Floats ratio = step / line.lever;
  const Floats of_hits = 2 * square(kHitSigmaMm) * fused(ratio, ratio + 1.0F, 1.0F);
  const Floats squared_slope = line.squared_slope();
  const Floats softness = square(line.moment() * (1 / kSoftDistanceMm)) / (squared_slope + kFlattestSquaredSlope);
  const Floats variance = fused(kink_variance(squared_slope + softness), square(step), of_hits);
  const Floats squared_radius = sum_of_squares(hit.x, hit.y);
  const Floats spread = fused(line.squared_miss(hit), 0.5F, variance);
  return rough_log2(squared_radius * variance / square(spread) * (kLogOfRadii / hits_per_station));
}

/// How far a primary misses the beam line without scattering, and where in z collisions become rare.
inline constexpr float kPointingMm = 0.05F;
inline constexpr float kLuminousMm = 200.0F;

/// On its way from the beam line it scatters as in so many stations.
inline constexpr float kStationsToBeam = 2.0F;

/// The score that two hits have for pointing at the collisions, as those of nine tracks in ten do. Their distance from
/// the beam line has Cauchy's distribution.
HITWEAVE_FN Floats score_of_pointing(const Hits& a, const Hits& b) {
  const Line line = line_through(a, b);
  const Floats squared_slope = line.squared_slope() + 1e-8F;
  const Floats beam_z = line.z - fused(line.x, line.tx, line.y * line.ty) / squared_slope;
  const Floats flight = min(abs(a.z - beam_z), abs(b.z - beam_z));
  const Floats variance = square(kPointingMm) + 2 * square(kHitSigmaMm) * square(flight / line.lever) +
                          kStationsToBeam * kink_variance(squared_slope) * square(flight);
  const Floats squared_distance = square(line.moment()) / squared_slope;
  const Floats outside = square(square(beam_z * (1 / kLuminousMm)));
  return rough_log2(sqrt(variance) / ((variance + squared_distance) * fused(outside, outside, 1.0F)) + 1e-9F);
}

/// Scores are summed as integers, in these steps, so that their order does not matter.
inline constexpr float kStepsPerBit = 8;

HITWEAVE_FN Ints in_steps(Floats score) { return truncate(score * kStepsPerBit); }

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
