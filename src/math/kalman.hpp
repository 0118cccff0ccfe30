#pragma once

// Kalman steps for a forward track: position, two direction cosines and charge over momentum, at a
// plane of constant z. All are templates on the number type, so lanes fit one track each.

#include "compute/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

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
  const F qa = c.qa - strength * c.qq;
  c.aa -= strength * (c.qa + qa);
  c.ax -= strength * c.qx;
  c.ay -= strength * c.qy;
  c.ba -= strength * c.qb;
  c.qa = qa;
}

template <class F>
HITWEAVE_FN void transport(Covariance5<F>& c, const StepJacobian<F>& step) {
  kick(c, step.kick_in);
  const F ax = c.ax + step.x_per_sx * c.aa;
  c.xx += step.x_per_sx * (c.ax + ax);
  c.ax = ax;
  c.yx += step.x_per_sx * c.ay;
  c.bx += step.x_per_sx * c.ba;
  c.qx += step.x_per_sx * c.qa;
  const F by = c.by + step.y_per_sy * c.bb;
  c.yy += step.y_per_sy * (c.by + by);
  c.by = by;
  c.yx += step.y_per_sy * c.bx;
  c.ay += step.y_per_sy * c.ba;
  c.qy += step.y_per_sy * c.qb;
  kick(c, step.kick_out);
}

/// Adds scattering by an angle of the given variance, in both directions across the track.
template <class F>
HITWEAVE_FN void scatter(Covariance5<F>& c, const Vector5<F>& state, F variance) {
  const F along_x = variance * state.sx;
  c.aa += variance - along_x * state.sx;
  c.ba -= along_x * state.sy;
  c.bb += variance - variance * square(state.sy);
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
  const Vector5<F> g{c.xx - tilt * c.yx, c.yx - tilt * c.yy, c.ax - tilt * c.ay, c.bx - tilt * c.by,
                     c.qx - tilt * c.qy};
  const F predicted = state.x - tilt * state.y;
  const F weight = select(present, 1.0F / (max(g.x - tilt * g.y, F(0.0F)) + variance), F(0.0F));
  const F residual = measured - predicted;
  const Vector5<F> gain{g.x * weight, g.y * weight, g.sx * weight, g.sy * weight, g.qop * weight};
  state.x += gain.x * residual;
  state.y += gain.y * residual;
  state.sx += gain.sx * residual;
  state.sy += gain.sy * residual;
  state.qop += gain.qop * residual;
  c.xx -= gain.x * g.x;
  c.yx -= gain.y * g.x;
  c.yy -= gain.y * g.y;
  c.ax -= gain.sx * g.x;
  c.ay -= gain.sx * g.y;
  c.aa -= gain.sx * g.sx;
  c.bx -= gain.sy * g.x;
  c.by -= gain.sy * g.y;
  c.ba -= gain.sy * g.sx;
  c.bb -= gain.sy * g.sy;
  c.qx -= gain.qop * g.x;
  c.qy -= gain.qop * g.y;
  c.qa -= gain.qop * g.sx;
  c.qb -= gain.qop * g.sy;
  c.qq -= gain.qop * g.qop;
  return {g, predicted, weight, residual};
}

template <class F>
HITWEAVE_FN F dot(const Vector5<F>& a, const Vector5<F>& b) {
  return a.x * b.x + a.y * b.y + a.sx * b.sx + a.sy * b.sy + a.qop * b.qop;
}

/// The Bryson-Frazier smoother walks the filter's steps in reverse and carries one vector, `pull`,
/// instead of a covariance. This takes it back over an update and returns u given all measurements.
template <class F>
HITWEAVE_FN F smooth_update(Vector5<F>& pull, const Innovation<F>& innovation, float tilt) {
  const F surprise = innovation.weight * (innovation.residual - dot(innovation.with_u, pull));
  pull.x += surprise;
  pull.y -= tilt * surprise;
  return innovation.predicted + dot(innovation.with_u, pull);
}

template <class F>
HITWEAVE_FN void smooth_transport(Vector5<F>& pull, const StepJacobian<F>& step) {
  pull.qop -= step.kick_out * pull.sx;
  pull.sx += step.x_per_sx * pull.x;
  pull.sy += step.y_per_sy * pull.y;
  pull.qop -= step.kick_in * pull.sx;
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
