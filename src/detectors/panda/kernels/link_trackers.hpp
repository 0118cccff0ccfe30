#pragma once

#include <cstdint>

#include "detectors/panda/kernels/upstream.hpp"
#include "detectors/panda/workspace.hpp"

namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE {

/// Links the tracks that one particle has left in both trackers. It passes through the STT's far end, where it mostly
/// meets axial straws only, so the two are compared across the beam.
struct LinkTrackers {
  static constexpr const char* kName = "LinkTrackers";
  const WayBack* way;
  const CollisionTracks* collisions;
  ft::TrackColumns ft;
  stt::FirstStateOf<float*> stt;
  std::int64_t *stt_track_of_ft, *ft_track_of_stt;

  static constexpr float kStrawsEndCm = 110;
  static constexpr float kLeastRadiusCm = 14;  // of a track that may have passed through the straws

  [[nodiscard]] HITWEAVE_FN float mismatch(physics::Helix<float> helix, int row) const {
    constexpr float kNoMatch = 1e3F;
    constexpr float kLongestStepCm = 60;
    const float per_p = helix.per_momentum();
    const float per_sine = 1.0F / (per_p * sqrt(sum_of_squares(helix.momentum[0], helix.momentum[1])) + 1e-3F);
    const auto towards = [&](float along_x, float along_y) {
      return fused(stt.x[row] - helix.place[0], along_x, (stt.y[row] - helix.place[1]) * along_y) * per_p * per_sine;
    };
    for (int round = 0; round < 3; ++round)
      helix.go(clamp(towards(helix.momentum[0], helix.momentum[1]) * per_sine, -kLongestStepCm, kLongestStepCm));
    constexpr float kLeewayCm = 15;
    if (helix.place[2] > kStrawsEndCm + kLeewayCm || helix.place[2] < -kLeewayCm) return kNoMatch;

    // The forward track scatters on its way, the more the slower it is.
    constexpr float kPlaceCm = 0.2F, kPlaceCmGev = 0.3F;
    constexpr float kAngleRadians = 0.02F, kAngleGev = 0.004F;
    constexpr int kAngleVariance = 2;  // in the covariance's lower triangle
    const float off = sum_of_squares(stt.x[row] - helix.place[0], stt.y[row] - helix.place[1]);
    const float angle = (helix.momentum[0] * stt.sin[row] - helix.momentum[1] * stt.cos[row]) * per_p * per_sine;
    return off / square(fused(kPlaceCmGev, per_p, kPlaceCm)) +
           square(angle) /
               (stt.covariance[kAngleVariance][row] + square(fused(kAngleGev * per_p, per_sine, kAngleRadians)));
  }

  HITWEAVE_FN void operator()(int collision) const {
    constexpr float kMostMismatch = 20.0F;
    const CollisionTracks own = collisions[collision];
    for (int i = 0; i < own.n_stt; ++i) ft_track_of_stt[own.first_stt + i] = -1;
    for (int row = own.first_ft; row < own.first_ft + own.n_ft; ++row) {
      stt_track_of_ft[row] = -1;
      const auto parameter = [&](int i) { return ft.parameter[i][row]; };
      if (own.n_stt == 0 || sum_of_squares(parameter(0), parameter(1)) < square(kLeastRadiusCm)) continue;
      Upstream<float> upstream{
          physics::from_slopes(parameter(0), parameter(1), parameter(2), parameter(3), parameter(4)), way->z_first};
      upstream.go_to(*way, kStrawsEndCm, nullptr);
      if (sum_of_squares(upstream.track.x, upstream.track.y) < square(kLeastRadiusCm)) continue;
      int best = -1;
      float least = kMostMismatch;
      for (int other = own.first_stt; other < own.first_stt + own.n_stt; ++other) {
        const float off = ft_track_of_stt[other] < 0 ? mismatch(upstream.helix(), other) : kMostMismatch;
        best = off < least ? other : best;
        least = off < least ? off : least;
      }
      if (best < 0) continue;
      stt_track_of_ft[row] = best - own.stt_base;
      ft_track_of_stt[best] = row - own.ft_base;
    }
  }
};

}  // namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE
