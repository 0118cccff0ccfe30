#pragma once

#include <cstdint>

#include "detectors/straws/planes/kernels/event.hpp"
#include "physics/kalman.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN physics::Covariance<kParameters, float> covariance_of(const Track& track) {
  physics::Covariance<kParameters, float> covariance{};
  for (int i = 0; i < kCovariances; ++i) covariance.lower[i] = track.covariance[i];
  return covariance;
}

/// Copies the tracks into the result tables, in the frame of the drawing.
struct WriteTracks {
  static constexpr const char* kName = "WriteTracks";
  static constexpr int kThreads = 16;
  struct Shared {};
  Workspace work;

  HITWEAVE_FN void write_track(const Track& track, int row) const {
    constexpr float kLeastRise = 1e-6F;  // keeps the slopes finite where tracks run across the drawing's z
    const Model& model = *work.model;
    const auto& axes = model.axes;
    const float* own = track.line.at;
    float point[3];
    float direction[3];
    for (int i = 0; i < 3; ++i) {
      point[i] = model.origin[i] + fused(own[kX], axes[0][i], own[kY] * axes[1][i]);
      direction[i] = axes[2][i] + fused(own[kTx], axes[0][i], own[kTy] * axes[1][i]);
    }
    const float per_rise = 1.0F / copy_sign(max(abs(direction[2]), kLeastRise), direction[2]);
    const float parameter[kParameters]{point[0], point[1], direction[0] * per_rise, direction[1] * per_rise};
    float jacobian[kParameters][kParameters]{};
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 2; ++j) {
        jacobian[i][j] = less_product(axes[j][i], parameter[kTx + i], axes[j][2]);
        jacobian[kTx + i][kTx + j] = jacobian[i][j] * per_rise;
      }
    }
    physics::Covariance<kParameters, float> covariance = covariance_of(track);
    for (int i = 0; i < kParameters && model.n_parameters < kParameters; ++i)
      covariance(i, kY) = covariance(i, kTy) = 0;
    const physics::Errors<kParameters, float> errors(physics::transformed(covariance, jacobian));

    // Adding 0 turns a negative zero into a plain one.
    const TrackColumns& out = work.tracks;
    out.z[row] = point[2] + 0.0F;
    for (int i = 0; i < kParameters; ++i) {
      out.parameter[i][row] = parameter[i] + 0.0F;
      out.sigma[i][row] = errors.sigma[i];
    }
    for (int i = 0; i < kCovariances - kParameters; ++i) out.correlation[i][row] = errors.correlation[i] + 0.0F;
    out.chi2[row] = track.chi2;
    out.ndf[row] = static_cast<std::uint8_t>(track.n_hits - model.n_parameters);
    out.n_hits[row] = static_cast<std::uint8_t>(track.n_hits);
    out.n_layers[row] = static_cast<std::uint8_t>(track.n_layers);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    team.for_each(work.tracks.z != nullptr ? work.track_rows.sizes[index] : 0, [&](int track) {
      write_track(work.found[event.first_track() + track], work.track_rows.starts[index] + track);
    });
    const int first = work.track_hit_rows.starts[index];
    team.for_each(work.hit != nullptr ? work.track_hit_rows.sizes[index] : 0, [&](int i) {
      const TrackHit own = work.found_hits[event.first_track_hit() + i];
      work.hit[first + i] = work.rows[event.offset + own.hit];
      work.residual[first + i] = own.residual;
    });
  }
};

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
