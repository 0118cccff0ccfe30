#pragma once

#include "detectors/straws/planes/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/least_squares.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

template <class F>
using Equations = math::LeastSquares<kParameters, F>;

/// Where a line goes through a plane.
template <class F>
struct Passage {
  F z, u;
  F slope;  // du for each cm across the plane

  HITWEAVE_FN Passage(const Plane& plane, const LineOf<F>& line) {
    const F sideways = rate(plane.across, line);
    z = plane.normal.origin;
    slope = sideways;
    if (plane.is_tilted) {
      const F per_rise = 1.0F / max(rate(plane.normal, line), F(kLeastRise));
      z = -start(plane.normal, line) * per_rise;
      slope = sideways * per_rise;
    }
    u = fused(z, sideways, start(plane.across, line));
  }

  [[nodiscard]] HITWEAVE_FN F v(const Plane& plane, const LineOf<F>& line) const {
    return fused(z, rate(plane.along, line), start(plane.along, line));
  }

  /// A distance from a wire is this much longer in u.
  [[nodiscard]] HITWEAVE_FN F secant() const { return sqrt(fused(slope, slope, F(1.0F))); }

  /// The change of u with each of the line's parameters.
  HITWEAVE_FN void derive(const Plane& plane, F (&slopes)[kParameters]) const {
    slopes[kX] = less_product(F(plane.across.x), slope, F(plane.normal.x));
    slopes[kY] = less_product(F(plane.across.y), slope, F(plane.normal.y));
    slopes[kTx] = z * slopes[kX];
    slopes[kTy] = z * slopes[kY];
  }

 private:
  static constexpr float kLeastRise = 1e-3F;  // a line along the plane stays finite

  /// A coordinate at z = 0, and its change with z.
  HITWEAVE_FN static F start(const Axis& axis, const LineOf<F>& line) {
    return fused(F(axis.x), line.at[kX], fused(F(axis.y), line.at[kY], F(-axis.origin)));
  }
  HITWEAVE_FN static F rate(const Axis& axis, const LineOf<F>& line) {
    return fused(F(axis.x), line.at[kTx], fused(F(axis.y), line.at[kTy], F(axis.z)));
  }
};

template <class F>
HITWEAVE_FN F slope_squared(const LineOf<F>& line) {
  return sum_of_squares(line.at[kTx], line.at[kTy]);
}

/// Moves a line to the best fit, and leaves the equations factorised. What the hits do not fix stays as it is.
template <class F>
HITWEAVE_FN void solve(const Model& model, Equations<F>& fit, LineOf<F>& line) {
  constexpr float kWeak = 1e-4F;
  constexpr float kRigid = 1e20F;
  constexpr float kFarCm = 1e5F;  // keeps a wild fit finite
  const auto is_fitted = [&](int i) { return model.n_parameters == kParameters || i == kX || i == kTx; };
  HITWEAVE_UNROLLED
  for (int i = 0; i < kParameters; ++i) fit.add_prior(i, 0.0F, is_fitted(i) ? kWeak : kRigid);
  fit.factorise();
  fit.solve(fit.pull);
  HITWEAVE_UNROLLED
  for (int i = 0; i < kParameters; ++i)
    line.at[i] = is_fitted(i) ? clamp(line.at[i] + fit.pull[i], -kFarCm, kFarCm) : F(0.0F);
}

/// The line that has these u in the modules of a basis. Only tilted planes make that more than a linear problem.
HITWEAVE_FN LineOf<Floats> line_through(const Model& model, const Basis& basis, const Floats (&u)[kParameters]) {
  constexpr int kRounds = 3;
  LineOf<Floats> line;
  HITWEAVE_UNROLLED
  for (int i = 0; i < kParameters; ++i) {
    line.at[i] = 0.0F;
    HITWEAVE_UNROLLED
    for (int j = 0; j < kParameters; ++j) add_product(line.at[i], basis.inverse[i][j], u[j] - basis.u_of_axis[j]);
  }
  for (int round = 0; model.is_tilted && round < kRounds; ++round) {
    Equations<Floats> fit;
    HITWEAVE_UNROLLED
    for (int i = 0; i < kParameters; ++i) {
      const Plane& plane = model.modules[basis.module[i]].middle;
      const Passage<Floats> passage(plane, line);
      Floats slopes[kParameters];
      passage.derive(plane, slopes);
      fit.add(slopes, u[i] - passage.u, i < model.n_parameters ? 1e4F : 0.0F);
    }
    solve(model, fit, line);
  }
  return line;
}

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
