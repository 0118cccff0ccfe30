#pragma once

// Kalman steps for a forward track: position, two direction cosines and charge over momentum, at a
// plane of constant z. All are templates on the number type, so lanes fit one track each.

#include "hitweave/kernel/kernel.hpp"
#include "math/kalman.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

template <class F>
struct Vector5 {
  F x, y, sx, sy, qop;
};

/// The lower triangle of a covariance; `a` and `b` stand for sx and sy, `q` for qop.
template <class F>
struct Covariance5 {
  F xx, yx, yy, ax, ay, aa, bx, by, ba, bb, qx, qy, qa, qb, qq;
};

/// The derivatives of one step through a dipole that matter next to multiple scattering:
/// sx -= kick_in * qop; x += x_per_sx * sx; y += y_per_sy * sy; sx -= kick_out * qop.
template <class F>
struct StepJacobian {
  F x_per_sx, y_per_sy;
  float kick_in, kick_out;
};

template <class F>
HITWEAVE_FN void kick(Covariance5<F>& c, float strength) {
  const F qa = less_product(c.qa, strength, c.qq);
  subtract_product(c.aa, strength, c.qa + qa);
  subtract_product(c.ax, strength, c.qx);
  subtract_product(c.ay, strength, c.qy);
  subtract_product(c.ba, strength, c.qb);
  c.qa = qa;
}

template <class F>
HITWEAVE_FN void transport(Covariance5<F>& c, const StepJacobian<F>& step) {
  kick(c, step.kick_in);
  math::extrapolate(c.xx, c.ax, c.aa, step.x_per_sx);
  add_product(c.yx, step.x_per_sx, c.ay);
  add_product(c.bx, step.x_per_sx, c.ba);
  add_product(c.qx, step.x_per_sx, c.qa);
  math::extrapolate(c.yy, c.by, c.bb, step.y_per_sy);
  add_product(c.yx, step.y_per_sy, c.bx);
  add_product(c.ay, step.y_per_sy, c.ba);
  add_product(c.qy, step.y_per_sy, c.qb);
  kick(c, step.kick_out);
}

/// Adds scattering by an angle of the given variance, in both directions across the track.
template <class F>
HITWEAVE_FN void scatter(Covariance5<F>& c, const Vector5<F>& state, F variance) {
  const F along_x = variance * state.sx;
  c.aa += less_product(variance, along_x, state.sx);
  subtract_product(c.ba, along_x, state.sy);
  c.bb += less_product(variance, variance, square(state.sy));
}

/// What one measurement of u = x - tilt * y did to the filter, as the smoother needs it.
template <class F>
struct Innovation {
  Vector5<F> with_u;  // covariance of the predicted state with u
  F predicted;
  F weight;  // 1 / variance of the residual, or 0 where nothing was measured
  F residual;
};

template <class F, class M>
HITWEAVE_FN Innovation<F> update(Vector5<F>& state, Covariance5<F>& c, float tilt, F measured, F variance, M present) {
  const auto u_of = [&](F x, F y) { return less_product(x, tilt, y); };
  const Vector5<F> g{u_of(c.xx, c.yx), u_of(c.yx, c.yy), u_of(c.ax, c.ay), u_of(c.bx, c.by), u_of(c.qx, c.qy)};
  const F predicted = u_of(state.x, state.y);
  const F weight = select(present, 1.0F / (max(u_of(g.x, g.y), F(0.0F)) + variance), F(0.0F));
  const F residual = measured - predicted;
  const Vector5<F> gain{g.x * weight, g.y * weight, g.sx * weight, g.sy * weight, g.qop * weight};
  add_product(state.x, gain.x, residual);
  add_product(state.y, gain.y, residual);
  add_product(state.sx, gain.sx, residual);
  add_product(state.sy, gain.sy, residual);
  add_product(state.qop, gain.qop, residual);
  subtract_product(c.xx, gain.x, g.x);
  subtract_product(c.yx, gain.y, g.x);
  subtract_product(c.yy, gain.y, g.y);
  subtract_product(c.ax, gain.sx, g.x);
  subtract_product(c.ay, gain.sx, g.y);
  subtract_product(c.aa, gain.sx, g.sx);
  subtract_product(c.bx, gain.sy, g.x);
  subtract_product(c.by, gain.sy, g.y);
  subtract_product(c.ba, gain.sy, g.sx);
  subtract_product(c.bb, gain.sy, g.sy);
  subtract_product(c.qx, gain.qop, g.x);
  subtract_product(c.qy, gain.qop, g.y);
  subtract_product(c.qa, gain.qop, g.sx);
  subtract_product(c.qb, gain.qop, g.sy);
  subtract_product(c.qq, gain.qop, g.qop);
  return {g, predicted, weight, residual};
}

template <class F>
HITWEAVE_FN F dot(const Vector5<F>& a, const Vector5<F>& b) {
  return fused(a.x, b.x, a.y * b.y) + fused(a.sx, b.sx, fused(a.sy, b.sy, a.qop * b.qop));
}

/// The Bryson-Frazier smoother walks the filter's steps in reverse and carries one vector, `pull`,
/// instead of a covariance. This takes it back over an update and returns u given all measurements.
template <class F>
HITWEAVE_FN F smooth_update(Vector5<F>& pull, const Innovation<F>& innovation, float tilt) {
  const F surprise = innovation.weight * (innovation.residual - dot(innovation.with_u, pull));
  pull.x += surprise;
  subtract_product(pull.y, tilt, surprise);
  return innovation.predicted + dot(innovation.with_u, pull);
}

template <class F>
HITWEAVE_FN void smooth_transport(Vector5<F>& pull, const StepJacobian<F>& step) {
  subtract_product(pull.qop, step.kick_out, pull.sx);
  add_product(pull.sx, step.x_per_sx, pull.x);
  add_product(pull.sy, step.y_per_sy, pull.y);
  subtract_product(pull.qop, step.kick_in, pull.sx);
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
