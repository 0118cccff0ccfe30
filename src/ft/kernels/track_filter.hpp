#pragma once

// The Kalman filter and smoother over all layers, one track a lane. The filter runs upstream, so
// that it ends at FT1 with everything known.

#include "compute/kernel.hpp"
#include "ft/kernels/dipole.hpp"
#include "math/kalman.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// A layer's hit: the track is at wire + drift * secant. Two hits in one layer measure the same u,
/// and are kept as their weighted mean. A variance of 0 means no hit.
struct Measurement {
  Floats wire, drift, variance;
};

/// Where the filter starts: behind FT56, or behind FT34 for a track that leaves there.
struct Seed {
  Vector5<Floats> behind[kStations];
  Ints station;
  Floats qop_variance;
};

class TrackFilter {
 public:
  Vector5<Floats> track;
  Covariance5<Floats> covariance;
  Floats chi2;

  /// `qop` sets the amount of scattering, and `scale` multiplies its variance.
  HITWEAVE_FN void filter(const Model& model, const Seed& seed, const Measurement* measured, Floats qop, Floats scale) {
    const Floats soft_squared = square(softness(model, qop));
    const Floats per_beta_squared = 1.0F + model.mass_squared * soft_squared;
    const Floats scattering = scale * soft_squared * per_beta_squared;
    const Floats qop_per_loss = qop * abs(qop) * per_beta_squared;
    restart(seed, kFt56, true);
    chi2 = 0.0F;
    for (int i = 0; i < model.n_stops; ++i) {
      const Stop& stop = model.stops[i];
      const Floats stretch = advance(track, stop.step);
      track.qop -= stop.loss * stretch * qop_per_loss;
      Trace& trace = traces_[i];
      const Floats path = stop.step.dz * stretch;
      trace.x_per_sx = path * (1.0F + square(track.sx * stretch));
      trace.y_per_sy = path * (1.0F + square(track.sy * stretch));
      transport(covariance, jacobian(trace, stop));
      scatter(covariance, track, stop.scattering * stretch * scattering);
      if (stop.slot < 0) continue;

      if (stop.enters_station == kFt34) restart(seed, kFt34, seed.station == kFt34);
      const Measurement& hit = measured[stop.slot];
      trace.secant = secant(track, path_per_z(track.sx, track.sy), stop.tilt);
      trace.y = track.y;
      trace.innovation = update(track, covariance, stop.tilt, hit.wire + hit.drift * trace.secant,
                                hit.variance * square(trace.secant), hit.variance > 0.0F);
      chi2 += trace.innovation.weight * square(trace.innovation.residual);
    }
  }

  /// Calls `visit(slot, u, y, secant)` for each layer, going downstream, with u from all hits.
  template <class Visit>
  HITWEAVE_FN void smooth(const Model& model, Visit visit) const {
    Vector5<Floats> pull{0.0F, 0.0F, 0.0F, 0.0F, 0.0F};
    for (int i = model.n_stops - 1; i >= 0; --i) {
      const Stop& stop = model.stops[i];
      const Trace& trace = traces_[i];
      if (stop.slot >= 0) visit(stop.slot, smooth_update(pull, trace.innovation, stop.tilt), trace.y, trace.secant);
      smooth_transport(pull, jacobian(trace, stop));
    }
  }

 private:
  struct Trace {
    Innovation<Floats> innovation;
    Floats x_per_sx, y_per_sy, secant, y;
  };

  HITWEAVE_FN static StepJacobian<Floats> jacobian(const Trace& trace, const Stop& stop) {
    return {trace.x_per_sx, trace.y_per_sy, stop.step.kick_in, stop.step.kick_out};
  }

  /// The seed's errors are far above the fit's, so its hits are not counted twice, and low enough
  /// for single precision.
  HITWEAVE_FN void restart(const Seed& seed, int station, Mask which) {
    const Vector5<Floats>& from = seed.behind[station];
    const auto set = [&](Floats& value, Floats start) { value = station == kFt56 ? start : select(which, start, value); };
    set(track.x, from.x);
    set(track.y, from.y);
    set(track.sx, from.sx);
    set(track.sy, from.sy);
    set(track.qop, from.qop);
    Covariance5<Floats>& c = covariance;
    set(c.xx, square(0.3F));
    set(c.yy, square(3.0F));
    set(c.aa, square(0.02F));
    set(c.bb, square(0.03F));
    set(c.qq, seed.qop_variance);
    const auto clear = [&](auto&... values) { (set(values, 0.0F), ...); };
    clear(c.yx, c.ax, c.ay, c.bx, c.by, c.ba, c.qx, c.qy, c.qa, c.qb);
  }

  Trace traces_[kMaxStops];
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
