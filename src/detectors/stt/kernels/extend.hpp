#pragma once

// From a segment to all axial hits of its track, across the skewed layers.

#include <cstdint>

#include "detectors/stt/kernels/fit.hpp"
#include "detectors/stt/kernels/sector_rows.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// The longest chord from a seed to a hit of its arc.
inline constexpr float kArcReach = 29.0F;

/// How many standard deviations a segment's curvature may be off.
inline constexpr float kMostSway = 4.0F;

/// Which centimetres of an arc's path have a hit.
struct Footsteps {
  static constexpr int kSteps = 64;
  static constexpr float kHalfRangeCm = 32;
  static constexpr int kCompanyCm = 3;
  std::uint64_t bits = 0;

  HITWEAVE_FN static int step_of(float path) { return truncate(clamp(path + kHalfRangeCm, 0.0F, kSteps - 1.0F)); }
  HITWEAVE_FN void add(float path, bool is_hit) { bits |= static_cast<std::uint64_t>(is_hit) << step_of(path); }
  [[nodiscard]] HITWEAVE_FN bool has(float path) const { return (bits >> step_of(path) & 1) != 0; }

  /// The centimetres that have two other hits nearby. A particle leaves a hit in every layer, so an isolated hit
  /// belongs to another particle.
  [[nodiscard]] HITWEAVE_FN Footsteps in_company() const {
    std::uint64_t one = 0;
    std::uint64_t two = 0;
    for (int apart = 1; apart <= kCompanyCm; ++apart) {
      two |= (one & (bits << apart | bits >> apart)) | (bits << apart & bits >> apart);
      one |= bits << apart | bits >> apart;
    }
    return {bits & two};
  }

  /// The paths to the ends, to half a centimetre.
  [[nodiscard]] HITWEAVE_FN float first() const {
    return to_float(count_bits64((bits - 1) & ~bits)) - (kHalfRangeCm - 0.5F);
  }
  [[nodiscard]] HITWEAVE_FN float last() const {
    std::uint64_t up_to_last = bits;
    for (int shift = 1; shift < kSteps; shift *= 2) up_to_last |= up_to_last >> shift;
    return to_float(count_bits64(up_to_last)) - (kHalfRangeCm + 0.5F);
  }

 private:
  HITWEAVE_FN static int count_bits64(std::uint64_t word) {
    return count_bits(static_cast<std::uint32_t>(word)) + count_bits(static_cast<std::uint32_t>(word >> 32));
  }
};

/// A segment's curvature is poorly measured, and it decides where the track is in the other block. Each side of a few
/// hits there suggests a curvature, and the one that most of those hits agree with is taken.
HITWEAVE_FN void bend_towards_hits(const Fitter& fitter, const AxialHits& hits, Mask live, const Floats (&sway)[3],
                                   Tracks& tracks, Scratch& scratch) {
  constexpr float kGate = 0.15F;        // cm: ten times the resolution, as only the curvature is free
  constexpr float kLeastLever = 0.04F;  // cm for one standard deviation; a nearer hit says nothing
  constexpr int kMostSuggesting = 6;    // bounds the work
  PerLane<float>* distance = scratch.first;
  PerLane<float>* lever = scratch.second;
  PerLane<float>* radius = scratch.third;
  for (int i = 0; i < hits.most; ++i) {
    const Sight<Floats> wire = hits.sight_of(i, tracks.circle);
    distance[i].set(wire.distance);
    lever[i].set(sway[kShift] * wire.per_shift + sway[kTurn] * wire.ahead + sway[kBend] * wire.half_square);
    radius[i].set(drift_at(fitter.curve, hits.time(i) - tracks.t0).radius);
  }
  // The far hits that are within reach move to the front.
  int most = 0;
  PerLane<int> count{};
  PerLane<float> suggested[2 * kMostSuggesting]{};
  for_each_lane(live, [&](int lane) {
    int far = 0;
    for (int i = 0; i < hits.count[lane]; ++i) {
      const float own = lever[i][lane];
      const bool is_near = abs(distance[i][lane]) - radius[i][lane] < kMostSway * abs(own);
      distance[far][lane] = distance[i][lane];
      lever[far][lane] = own;
      radius[far][lane] = radius[i][lane];
      far += static_cast<int>(abs(own) > kLeastLever) & static_cast<int>(is_near);
    }
    const int suggesting = min(far, kMostSuggesting);
    for (int turn = 0; turn < suggesting; ++turn) {
      const int i = far <= kMostSuggesting ? turn : (2 * turn + 1) * far / (2 * kMostSuggesting);
      const float per_cm = 1.0F / lever[i][lane];
      suggested[2 * turn][lane] = (distance[i][lane] - radius[i][lane]) * per_cm;
      suggested[2 * turn + 1][lane] = (distance[i][lane] + radius[i][lane]) * per_cm;
    }
    count[lane] = far;
    most = max(most, far);
  });

  const auto votes = [&](Floats sigmas) {
    constexpr float kHitsPerChi2 = 0.03F;  // of the bend, which only breaks ties
    Floats score = -kHitsPerChi2 * sigmas * sigmas;
    for (int i = 0; i < most; ++i) {
      const Floats vote =
          closeness(abs(less_product(distance[i].get(), sigmas, lever[i].get())) - radius[i].get(), 1.0F / kGate);
      score += select(count.get() > i, vote, 0.0F);
    }
    return score;
  };
  // One stray hit is no reason to bend.
  Floats best = votes(0.0F) + 1.0F;
  Floats best_sigmas = 0.0F;
  for (int turn = 0; turn < 2 * min(most, kMostSuggesting); ++turn) {
    const Floats sigmas = suggested[turn].get();
    const Floats score = votes(sigmas);
    const Mask better = abs(sigmas) < kMostSway && score > best;
    best = select(better, score, best);
    best_sigmas = select(better, sigmas, best_sigmas);
  }
  tracks.circle =
      moved(tracks.circle, best_sigmas * sway[kShift], best_sigmas * sway[kTurn], best_sigmas * sway[kBend]);
}

/// Disables the isolated hits within the gate, before they can distort the fit.
HITWEAVE_FN void drop_strays(const Fitter& fitter, AxialHits& hits, const Tracks& tracks, Mask live, Floats gate,
                             Scratch& scratch) {
  constexpr float kOutside = 1e3F;
  PerLane<float>* paths = scratch.first;
  for (int i = 0; i < hits.most; ++i) {
    const Sight<Floats> wire = hits.sight_of(i, tracks.circle);
    const Floats miss = fitter.miss(wire, hits.time(i), tracks.t0);
    paths[i].set(select(abs(miss) < gate, rough_path_to(tracks.circle, wire), kOutside));
  }
  for_each_lane(live, [&](int lane) {
    Footsteps steps;
    for (int i = 0; i < hits.count[lane]; ++i) steps.add(paths[i][lane], paths[i][lane] < kOutside);
    const Footsteps strays{steps.bits & ~steps.in_company().bits};
    for (int i = 0; i < hits.count[lane] && strays.bits != 0; ++i) {
      if (paths[i][lane] < kOutside && strays.has(paths[i][lane])) hits.disable(i, lane);
    }
  });
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
