#pragma once

// From a segment to all axial hits of its track, across the skewed layers.

#include <cstdint>

#include "compute/kernel.hpp"
#include "stt/kernels/fit.hpp"
#include "stt/kernels/sector_rows.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

using AxialHits = RoadHits<kMaxAxialHits>;

/// The longest chord from a seed to a hit of its arc.
inline constexpr float kArcReach = 29.0F;

/// How many standard deviations a segment's curvature may be off.
inline constexpr float kMostSway = 4.0F;

/// Which centimetres of an arc's path have a hit.
struct Footsteps {
  std::uint64_t bits = 0;

  HITWEAVE_FN static int step_of(float path) { return truncate(clamp(path + 32.0F, 0.0F, 63.0F)); }
  HITWEAVE_FN void add(float path, bool is_hit) { bits |= static_cast<std::uint64_t>(is_hit) << step_of(path); }
  [[nodiscard]] HITWEAVE_FN bool has(float path) const { return (bits >> step_of(path) & 1) != 0; }

  /// Those with two others within 3 cm. A particle leaves a hit in every layer, so a lonely one is another's.
  [[nodiscard]] HITWEAVE_FN Footsteps in_company() const {
    std::uint64_t one = 0;
    std::uint64_t two = 0;
    for (int apart = 1; apart <= 3; ++apart) {
      two |= (one & (bits << apart | bits >> apart)) | (bits << apart & bits >> apart);
      one |= bits << apart | bits >> apart;
    }
    return {bits & two};
  }

  /// The paths to the ends, to half a centimetre.
  [[nodiscard]] HITWEAVE_FN float first() const { return to_float(count_bits64((bits - 1) & ~bits)) - 31.5F; }
  [[nodiscard]] HITWEAVE_FN float last() const {
    std::uint64_t up_to_last = bits;
    for (int shift = 1; shift < 64; shift *= 2) up_to_last |= up_to_last >> shift;
    return to_float(count_bits64(up_to_last)) - 32.5F;
  }

 private:
  HITWEAVE_FN static int count_bits64(std::uint64_t word) {
    return count_bits(static_cast<std::uint32_t>(word)) + count_bits(static_cast<std::uint32_t>(word >> 32));
  }
};

/// A segment knows its curvature poorly, and little else matters from afar. Each side of each hit votes for a value.
HITWEAVE_FN void bend_towards_hits(const Fitter& fitter, const AxialHits& hits, const Floats (&sway)[3],
                                   Tracks& tracks) {
  constexpr float kGate = 0.15F;
  constexpr float kLeastLever = 0.04F;
  PerLane<float> distance[kMaxAxialHits];
  PerLane<float> lever[kMaxAxialHits];
  PerLane<float> radius[kMaxAxialHits];
  for (int i = 0; i < hits.most; ++i) {
    const Sight<Floats> wire = sight(tracks.circle, hits.x[i].get(), hits.y[i].get());
    distance[i].set(wire.distance);
    lever[i].set(sway[kShift] * wire.per_shift + sway[kTurn] * wire.ahead + sway[kBend] * wire.half_square);
    radius[i].set(drift_at(fitter.curve, hits.time[i].get() - tracks.t0).radius);
  }
  const auto votes = [&](Floats sigmas) {
    Floats score = -0.03F * sigmas * sigmas;
    for (int i = 0; i < hits.most; ++i)
      score += closeness(abs(distance[i].get() - sigmas * lever[i].get()) - radius[i].get(), 1.0F / kGate);
    return score;
  };
  // One stray hit is no reason to bend.
  Floats best = votes(0.0F) + 1.0F;
  Floats best_sigmas = 0.0F;
  for (int i = 0; i < hits.most; ++i) {
    const Mask is_far = abs(lever[i].get()) > kLeastLever;
    for (int side = -1; side <= 1; side += 2) {
      const Floats sigmas =
          (distance[i].get() + to_float(side) * radius[i].get()) / select(is_far, lever[i].get(), 1.0F);
      const Mask is_valid = is_far && abs(sigmas) < kMostSway && radius[i].get() > -0.1F;
      if (!any(is_valid)) continue;
      const Floats score = votes(sigmas);
      const Mask better = is_valid && score > best;
      best = select(better, score, best);
      best_sigmas = select(better, sigmas, best_sigmas);
    }
  }
  tracks.circle =
      moved(tracks.circle, best_sigmas * sway[kShift], best_sigmas * sway[kTurn], best_sigmas * sway[kBend]);
}

/// Disables the hits within the gate that have no company, before they can pull the fit.
HITWEAVE_FN void drop_strays(const Fitter& fitter, AxialHits& hits, const Tracks& tracks, Mask live, Floats gate) {
  constexpr float kOutside = 1e3F;
  PerLane<float> paths[kMaxAxialHits];
  for (int i = 0; i < hits.most; ++i) {
    const Sight<Floats> wire = sight(tracks.circle, hits.x[i].get(), hits.y[i].get());
    const Floats miss = fitter.miss(wire, hits.time[i].get(), tracks.t0);
    paths[i].set(select(abs(miss) < gate, path_to(tracks.circle, wire), kOutside));
  }
  for_each_lane(live, [&](int lane) {
    Footsteps steps;
    for (int i = 0; i < hits.count[lane]; ++i) steps.add(paths[i][lane], paths[i][lane] < kOutside);
    const Footsteps strays{steps.bits & ~steps.in_company().bits};
    for (int i = 0; i < hits.count[lane] && strays.bits != 0; ++i) {
      if (paths[i][lane] < kOutside && strays.has(paths[i][lane])) hits.time[i][lane] = kNoTime;
    }
  });
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
