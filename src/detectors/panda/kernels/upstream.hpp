#pragma once

#include "detectors/panda/way_back_data.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/forward_track.hpp"
#include "physics/material.hpp"
#include "physics/solenoid.hpp"

namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE {

/// A track of the Forward Tracker on its way upstream, through the solenoid's fringe field and into it.
template <class F>
struct Upstream {
  physics::ForwardTrack<F> track;
  F z;
  F bz = 0.0F;  // where it is

  /// Goes through a stride, but no further than `z_end`. `covariance` may be null.
  HITWEAVE_FN void go(const WayBack& way, const Stride& stride, F z_end, physics::ForwardCovariance<F>* covariance) {
    using namespace physics::forward;
    const F dz = min(max(z_end, F(stride.z_end)) - z, F(0.0F));
    const auto moves = dz < 0.0F;
    const F radius_before = sqrt(sum_of_squares(track.x, track.y));
    const auto is_outside = radius_before > stride.pipe_radius;
    const F stretch = physics::path_per_z(track.sx, track.sy);
    const F path = dz * stretch;
    cross(way, select(moves && is_outside, stride.disc_x0 - way.air_x0_per_cm * dz, F(0.0F)) * stretch, 1.0F,
          covariance);

    if (covariance != nullptr && stride.doubt > 0)
      physics::scatter(*covariance, track, select(moves, square(stride.doubt * track.qop), F(0.0F)));

    // Half of the kick by the fields across the beam comes before the turn, and half after it.
    const F half_radial = 0.5F * stride.radial * dz;
    const F half_by = 0.5F * stride.by * dz;
    const auto kick = [&] {
      const F x_per_qop = -fused(half_radial, track.y, half_by);
      const F y_per_qop = half_radial * track.x;
      add_product(track.sx, x_per_qop, track.qop);
      add_product(track.sy, y_per_qop, track.qop);
      if (covariance == nullptr) return;
      physics::shear<kSx, kY>(*covariance, -half_radial * track.qop);
      physics::shear<kSy, kX>(*covariance, half_radial * track.qop);
      physics::shear<kSx, kQop>(*covariance, x_per_qop);
      physics::shear<kSy, kQop>(*covariance, y_per_qop);
    };
    kick();
    const physics::Turn<F> turn(stride.bz * track.qop * path);
    turn.apply(path, track.x, track.y, track.sx, track.sy);
    const F radius = sqrt(sum_of_squares(track.x, track.y));
    if (covariance != nullptr) {
      const auto half_drift = [&] {
        physics::shear<kX, kSx>(*covariance, 0.5F * path);
        physics::shear<kY, kSy>(*covariance, 0.5F * path);
      };
      half_drift();
      physics::rotate<kSx, kSy>(*covariance, turn.cos, turn.sin);
      physics::shear<kSx, kQop>(*covariance, stride.bz * path * track.sy);
      physics::shear<kSy, kQop>(*covariance, -stride.bz * path * track.sx);
      half_drift();
    }
    kick();

    // A forward track grazes the pipe, and so goes a long way in its wall.
    constexpr float kLeastGrazing = 0.01F;  // radians
    const auto is_through_wall = (radius_before - stride.pipe_radius) * (radius - stride.pipe_radius) < 0.0F;
    const F grazing = max(abs(radius - radius_before), kLeastGrazing * abs(path) + 1e-6F);
    cross(way, select(is_through_wall, stride.pipe_x0 * abs(path) / grazing, F(0.0F)), way.pipe_loss_share, covariance);
    z += dz;
    bz = select(moves, F(stride.bz), bz);
  }

  HITWEAVE_FN void go_to(const WayBack& way, F z_end, physics::ForwardCovariance<F>* covariance) {
    for (int i = 0; i < way.n_strides && any(z > z_end); ++i) go(way, way.strides[i], z_end, covariance);
  }

  [[nodiscard]] HITWEAVE_FN F momentum() const {
    constexpr float kLeastQop = 1e-4F;
    return 1.0F / max(abs(track.qop), F(kLeastQop));
  }

  [[nodiscard]] HITWEAVE_FN physics::Helix<F> helix() const {
    const F p = momentum();
    return {{{track.x, track.y, z}},
            {{p * track.sx, p * track.sy, p / physics::path_per_z(track.sx, track.sy)}},
            copy_sign(F(1.0F), track.qop) * bz};
  }

 private:
  HITWEAVE_FN void cross(const WayBack& way, F x0, float loss_share, physics::ForwardCovariance<F>* covariance) {
    const F qop_squared = square(track.qop);
    if (covariance != nullptr)
      physics::scatter(*covariance, track,
                       way.scattering_per_x0 * x0 * physics::scattering_factor(qop_squared, way.mass_squared));
    track.qop = track.qop / fused(loss_share * way.loss_gev_per_x0 * x0 * abs(track.qop),
                                  physics::slowing_factor(qop_squared, way.mass_squared), F(1.0F));
  }
};

}  // namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE
