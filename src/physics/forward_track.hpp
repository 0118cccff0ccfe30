#pragma once

// A track that crosses planes of constant z, and its steps through a field with their Jacobians.

#include "hitweave/kernel/kernel.hpp"
#include "physics/kalman.hpp"
#include "physics/kick_map_data.hpp"

namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE {

/// sx and sy are direction cosines, in which the Lorentz force is all but linear; qop is charge over momentum.
template <class F>
struct ForwardTrack {
  F x, y, sx, sy, qop;
};

namespace forward {
inline constexpr int kX = 0, kY = 1, kSx = 2, kSy = 3, kQop = 4;
}

template <class F>
using ForwardVector = Vector<5, F>;
template <class F>
using ForwardCovariance = Covariance<5, F>;

template <class F>
HITWEAVE_FN ForwardTrack<F> from_slopes(F x, F y, F tx, F ty, F qop) {
  const F sz = 1.0F / sqrt(1.0F + tx * tx + ty * ty);
  return {x, y, tx * sz, ty * sz, qop};
}

/// Path length per unit z.
template <class F>
HITWEAVE_FN F path_per_z(F sx, F sy) {
  constexpr float kLeastSzSquared = 0.04F;  // keeps a track that curls up finite
  return 1.0F / sqrt(max(less_product(less_product(1.0F, sy, sy), sx, sx), F(kLeastSzSquared)));
}

/// Integrals of the field along z, in GeV/c.
template <class F>
struct Kick {
  F x, y, z;

  [[nodiscard]] HITWEAVE_FN Kick times(F factor) const { return {factor * x, factor * y, factor * z}; }
};

/// A cell of a plane's kick. It holds a little beyond its edges too, so it can be fetched before the track is known
/// well.
template <class F>
struct KickNear {
  F x, y;  // of the centre
  F by, by_x, by_y, bx, bx_x, bz, bz_x, bz_y;

  HITWEAVE_FN KickNear(const KickPlane& plane, const KickCell* cells, F near_x, F near_y) {
    const auto column =
        truncate(clamp(fused(near_x, plane.per_width, plane.columns_to_axis), 0.0F, kKickColumns - 1.0F));
    const auto row = truncate(clamp(fused(near_y, plane.per_height, plane.rows_to_axis), 0.0F, kKickRows - 1.0F));
    x = fused(to_float(column), plane.width, plane.x_first);
    y = fused(to_float(row), plane.height, plane.y_first);
    const auto half = (row * kKickColumns + column) << 1;
    const RecordPlaces places(half);
    places.read(&cells[plane.first_cell].first, by, by_x, by_y, bx);
    places.read(&cells[plane.first_cell].second, bx_x, bz, bz_x, bz_y);
  }

  /// The kick on a track at the plane, which passes the centroid of the weights a little to the side. Far from the
  /// cell, as beyond the plane's area, it changes no further.
  [[nodiscard]] HITWEAVE_FN Kick<F> on(const ForwardTrack<F>& track, F stretch, const KickPlane& plane) const {
    const F path = plane.centroid * stretch;
    const F dx = clamp(fused(path, track.sx, track.x - x), -plane.width, plane.width);
    const F dy = clamp(fused(path, track.sy, track.y - y), -plane.height, plane.height);
    return {fused(bx_x, dx, fused(by_x, dy, bx)), fused(by_x, dx, fused(by_y, dy, by)),
            fused(bz_x, dx, fused(bz_y, dy, bz))};
  }
};

/// The cell towards which a track is heading, in a plane that is `dz` ahead.
template <class F>
HITWEAVE_FN KickNear<F> kick_ahead(const ForwardTrack<F>& track, F stretch, float dz, const KickPlane& plane,
                                   const KickCell* cells) {
  const F path = (dz + plane.centroid) * stretch;
  return {plane, cells, fused(path, track.sx, track.x), fused(path, track.sy, track.y)};
}

/// The derivatives of a drift and the kick after it. Those left out, of x by sy and of the kick by place and direction,
/// move a track by a small part of what it scatters.
template <class F>
struct ForwardJacobian {
  F x_per_sx, y_per_sy;
  F sx_per_qop, sy_per_qop;
};

/// A straight step. `stretch` is the track's `path_per_z`.
template <class F, class Length>
HITWEAVE_FN void drift(ForwardTrack<F>& track, Length dz, F stretch, ForwardJacobian<F>& jacobian) {
  const F path = dz * stretch;
  add_product(track.x, path, track.sx);
  add_product(track.y, path, track.sy);
  jacobian.x_per_sx = fused(path, square(track.sx * stretch), path);
  jacobian.y_per_sy = fused(path, square(track.sy * stretch), path);
}

/// The Lorentz force: dsx/dz = qop (ty Bz - By) and dsy/dz = qop (Bx - tx Bz), with the slopes halfway through.
template <class F>
HITWEAVE_FN void deflect(ForwardTrack<F>& track, const Kick<F>& kick, F stretch, ForwardJacobian<F>& jacobian) {
  const F tx_before = track.sx * stretch;
  const F ty_before = track.sy * stretch;
  const F half_turn = 0.5F * track.qop * stretch;
  const F tx = less_product(tx_before, half_turn * kick.y, fused(tx_before, tx_before, 1.0F));
  const F ty = fused(half_turn, less_product(kick.x, tx, kick.z), ty_before);
  jacobian.sx_per_qop = fused(ty, kick.z, -kick.y);
  jacobian.sy_per_qop = less_product(kick.x, tx, kick.z);
  track.sx = clamp(fused(jacobian.sx_per_qop, track.qop, track.sx), -1.0F, 1.0F);
  track.sy = clamp(fused(jacobian.sy_per_qop, track.qop, track.sy), -1.0F, 1.0F);
}

template <class F>
HITWEAVE_FN void transport_over_drift(ForwardCovariance<F>& c, const ForwardJacobian<F>& jacobian) {
  shear<forward::kX, forward::kSx>(c, jacobian.x_per_sx);
  shear<forward::kY, forward::kSy>(c, jacobian.y_per_sy);
}

template <class F>
HITWEAVE_FN void transport_over_kick(ForwardCovariance<F>& c, const ForwardJacobian<F>& jacobian) {
  shear<forward::kSx, forward::kQop>(c, jacobian.sx_per_qop);
  shear<forward::kSy, forward::kQop>(c, jacobian.sy_per_qop);
}

/// Adds scattering by an angle of the given variance, in both directions across the track.
template <class F>
HITWEAVE_FN void scatter(ForwardCovariance<F>& c, const ForwardTrack<F>& track, F variance) {
  using namespace forward;
  const F along_x = variance * track.sx;
  c(kSx, kSx) += less_product(variance, along_x, track.sx);
  subtract_product(c(kSx, kSy), along_x, track.sy);
  c(kSy, kSy) += less_product(variance, variance, square(track.sy));
}

/// What one measurement of u = x - tilt * y did to the filter, as the smoother needs it.
template <class F>
struct Innovation {
  ForwardVector<F> with_u;  // covariance of the predicted state with u
  F predicted;
  F weight;  // 1 / variance of the residual, or 0 where nothing was measured
  F residual;
};

/// A variance of 0 stands for no measurement.
template <class F>
HITWEAVE_FN Innovation<F> measure_u(ForwardTrack<F>& track, ForwardCovariance<F>& c, float tilt, F u, F variance) {
  using namespace forward;
  ForwardVector<F> with_u;
  HITWEAVE_UNROLLED
  for (int i = 0; i < 5; ++i) with_u[i] = less_product(c(i, kX), tilt, c(i, kY));
  const F predicted = less_product(track.x, tilt, track.y);
  const F own_variance = max(less_product(with_u[kX], tilt, with_u[kY]), F(0.0F));
  const F weight = select(variance > 0.0F, 1.0F / (own_variance + variance), F(0.0F));
  const F residual = u - predicted;
  const ForwardVector<F> gain = update(c, with_u, weight);
  add_product(track.x, gain[kX], residual);
  add_product(track.y, gain[kY], residual);
  add_product(track.sx, gain[kSx], residual);
  add_product(track.sy, gain[kSy], residual);
  add_product(track.qop, gain[kQop], residual);
  return {with_u, predicted, weight, residual};
}

// The modified Bryson-Frazier smoother (Bierman, Automatica 9 (1973) 581) walks the filter's steps in reverse. It
// carries one vector, the adjoint, and the smoothed track is the predicted one plus its covariance times that.

/// Takes the adjoint back over a measurement, and returns u given all measurements.
template <class F>
HITWEAVE_FN F smooth_u(ForwardVector<F>& adjoint, const Innovation<F>& innovation, float tilt) {
  const F surprise = innovation.weight * (innovation.residual - dot(innovation.with_u, adjoint));
  adjoint[forward::kX] += surprise;
  subtract_product(adjoint[forward::kY], tilt, surprise);
  return innovation.predicted + dot(innovation.with_u, adjoint);
}

template <class F>
HITWEAVE_FN void smooth_over_kick(ForwardVector<F>& adjoint, const ForwardJacobian<F>& jacobian) {
  add_product(adjoint[forward::kQop], jacobian.sx_per_qop, adjoint[forward::kSx]);
  add_product(adjoint[forward::kQop], jacobian.sy_per_qop, adjoint[forward::kSy]);
}

template <class F>
HITWEAVE_FN void smooth_over_drift(ForwardVector<F>& adjoint, const ForwardJacobian<F>& jacobian) {
  add_product(adjoint[forward::kSx], jacobian.x_per_sx, adjoint[forward::kX]);
  add_product(adjoint[forward::kSy], jacobian.y_per_sy, adjoint[forward::kY]);
}

/// The same three for the adjoint's covariance. This one returns the variance of the smoothed u; `variance` is that of
/// the measurement.
template <class F>
HITWEAVE_FN F smooth_u(ForwardCovariance<F>& adjoint, const Innovation<F>& innovation, float tilt, F variance) {
  const ForwardVector<F> slopes{{F(1.0F), F(-tilt), F(0.0F), F(0.0F), F(0.0F)}};
  const ForwardVector<F>& with_u = innovation.with_u;
  const F unmeasured = dot(slopes, with_u) - between(adjoint, with_u.at, with_u.at);
  ForwardVector<F> gain;
  for (int i = 0; i < 5; ++i) gain[i] = with_u[i] * innovation.weight;
  const F unbiased_weight = smooth_over_measurement(adjoint, slopes, gain, innovation.weight);
  return max(select(variance > 0.0F, less_product(variance, square(variance), unbiased_weight), unmeasured), F(0.0F));
}

template <class F>
HITWEAVE_FN void smooth_over_kick(ForwardCovariance<F>& adjoint, const ForwardJacobian<F>& jacobian) {
  shear<forward::kQop, forward::kSx>(adjoint, jacobian.sx_per_qop);
  shear<forward::kQop, forward::kSy>(adjoint, jacobian.sy_per_qop);
}

template <class F>
HITWEAVE_FN void smooth_over_drift(ForwardCovariance<F>& adjoint, const ForwardJacobian<F>& jacobian) {
  shear<forward::kSx, forward::kX>(adjoint, jacobian.x_per_sx);
  shear<forward::kSy, forward::kY>(adjoint, jacobian.y_per_sy);
}

/// Turns the covariance of the slopes into that of the track's direction cosines.
template <class F>
HITWEAVE_FN void to_cosines(ForwardCovariance<F>& c, const ForwardTrack<F>& track) {
  using namespace forward;
  // The steps of `to_slopes`, undone.
  const F stretch = path_per_z(track.sx, track.sy);
  const F flat = fused(track.sx * stretch, track.sx * stretch, 1.0F);
  const F skew = track.sx * track.sy * square(stretch);
  shear<kSy, kSx>(c, -skew / flat);
  scale<kSy>(c, flat / (stretch * square(stretch)));
  shear<kSx, kSy>(c, -stretch * skew);
  scale<kSx>(c, 1.0F / (stretch * flat));
}

/// Turns the covariance of the direction cosines into that of the slopes tx and ty.
template <class F>
HITWEAVE_FN void to_slopes(ForwardCovariance<F>& c, F tx, F ty, F stretch) {
  using namespace forward;
  // tx first, from sx and sy; then ty = sy sqrt((1 + tx^2) / (1 - sy^2)), from sy and that tx.
  const F per_flat = 1.0F / fused(tx, tx, 1.0F);
  scale<kSx>(c, stretch * fused(tx, tx, 1.0F));
  shear<kSx, kSy>(c, stretch * tx * ty);
  scale<kSy>(c, stretch * square(stretch) * per_flat);
  shear<kSy, kSx>(c, tx * ty * per_flat);
}

}  // namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE
