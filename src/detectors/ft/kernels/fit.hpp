#pragma once

#include "detectors/ft/kernels/dipole.hpp"
#include "detectors/ft/kernels/filter.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// The Kalman filter and smoother through the field, one track a lane. The filter runs upstream, so
/// that it ends at FT1 with everything known.
struct Fit {
  static constexpr const char* kName = "Fit";
  Workspace work;
  bool is_final;

  /// What the smoother needs of each stop.
  struct Trace {
    Innovation<Floats> innovation;
    Floats x_per_sx, y_per_sy;
    Floats y, secant, shift;  // the last is the change of u from the stop to its downstream layer

    [[nodiscard]] HITWEAVE_FN StepJacobian<Floats> jacobian(const Stop& stop) const {
      return {x_per_sx, y_per_sy, stop.step.kick_in, stop.step.kick_out};
    }
  };

  /// Starts the chosen lanes from their seeds. The seed's errors are far above the fit's, so its hits
  /// are not counted twice, and low enough for single precision.
  HITWEAVE_FN void start(const FitBlock& block, Mask which, Vector5<Floats>& track, Covariance5<Floats>& c) const {
    const auto set = [&](Floats& value, Floats first) { value = select(which, first, value); };
    set(track.x, load(block.seed[0]));
    set(track.y, load(block.seed[1]));
    set(track.sx, load(block.seed[2]));
    set(track.sy, load(block.seed[3]));
    set(track.qop, load(block.seed[4]));
    const Station* stations = work.model->stations;
    const float unresolved = qop_of_turn(0.02F, stations[kFt56].kick - stations[kFt12].kick);
    set(c.xx, square(0.3F));
    set(c.yy, square(3.0F));
    set(c.aa, square(0.02F));
    set(c.bb, square(0.03F));
    set(c.qq, square(0.1F * load(block.seed[4])) + square(unresolved));
    const auto clear = [&](auto&... values) { (set(values, 0.0F), ...); };
    clear(c.yx, c.ax, c.ay, c.bx, c.by, c.ba, c.qx, c.qy, c.qa, c.qb);
  }

  /// Writes the state at FT1 as slopes, with its errors and correlations.
  HITWEAVE_FN static void report(const Vector5<Floats>& track, const Covariance5<Floats>& c, FitBlock& block) {
    const Floats stretch = path_per_z(track.sx, track.sy);
    const Floats tx = track.sx * stretch;
    const Floats ty = track.sy * stretch;
    const Floats tx_sx = stretch * (1.0F + tx * tx);
    const Floats ty_sy = stretch * (1.0F + ty * ty);
    const Floats cross = stretch * tx * ty;
    const auto to_tx = [&](Floats by_sx, Floats by_sy) { return tx_sx * by_sx + cross * by_sy; };
    const auto to_ty = [&](Floats by_sx, Floats by_sy) { return cross * by_sx + ty_sy * by_sy; };
    const Floats parameter[kParameters] = {track.x, track.y, tx, ty, track.qop};
    const Floats variance[kParameters] = {c.xx, c.yy, to_tx(to_tx(c.aa, c.ba), to_tx(c.ba, c.bb)),
                                          to_ty(to_ty(c.aa, c.ba), to_ty(c.ba, c.bb)), c.qq};
    const Floats covariance[kCorrelations] = {c.yx,
                                              to_tx(c.ax, c.bx),
                                              to_tx(c.ay, c.by),
                                              to_ty(c.ax, c.bx),
                                              to_ty(c.ay, c.by),
                                              to_ty(to_tx(c.aa, c.ba), to_tx(c.ba, c.bb)),
                                              c.qx,
                                              c.qy,
                                              to_tx(c.qa, c.qb),
                                              to_ty(c.qa, c.qb)};
    Floats sigma[kParameters];
    for (int i = 0, pair = 0; i < kParameters; ++i) {
      sigma[i] = sqrt(select(variance[i] > 0.0F, variance[i], Floats(0.0F)));
      store(block.parameter[i], parameter[i]);
      store(block.sigma[i], sigma[i]);
      for (int j = 0; j < i; ++j, ++pair) {
        const Floats size = max(sigma[i] * sigma[j], Floats(1e-30F));
        store(block.correlation[pair], clamp(covariance[pair] / size, -1.0F, 1.0F));
      }
    }
  }

  struct Hit {
    Floats wire, drift, variance;
  };

  /// A stop and its hits. They are read one stop early, which lets a GPU fetch them meanwhile.
  struct Visit {
    Stop stop;
    Hit hits[2];

    HITWEAVE_FN Visit(const Stop& where, const FitBlock& block) : stop(where) {
      for (int side = 0; side < 2; ++side) {
        const FitBlock::Measurement& own = block.measured[max(stop.slots[side], 0)];
        hits[side] = {load(own.wire), load(own.drift), load(own.variance)};
      }
      if (stop.slots[0] == stop.slots[1]) hits[1].variance = 0.0F;
    }
  };

  /// What the layers of a stop say of u there: their weighted mean, and the chi2 between them. The slope is known far
  /// better than it needs to be to bridge their gap.
  struct Reading {
    Floats u, variance, chi2;

    HITWEAVE_FN Reading(const Hit (&hits)[2], const Trace& trace) {
      const Floats variances[2]{hits[0].variance * square(trace.secant), hits[1].variance * square(trace.secant)};
      const Floats places[2]{fused(hits[0].drift, trace.secant, hits[0].wire) + trace.shift,
                             fused(hits[1].drift, trace.secant, hits[1].wire) - trace.shift};
      const Mask has_both = min(variances[0], variances[1]) > 0.0F;
      const Floats gap = select(has_both, places[1] - places[0], Floats(0.0F));
      const Floats per_variance = 1.0F / select(has_both, variances[0] + variances[1], Floats(1.0F));
      const Floats share = variances[0] * per_variance;
      u = fused(share, gap, select(variances[0] > 0.0F, places[0], places[1]));
      variance = select(has_both, share * variances[1], variances[0] + variances[1]);
      chi2 = square(gap) * per_variance;
    }
  };

  HITWEAVE_FN void filter(FitBlock& block, Trace* traces) const {
    const Model& model = *work.model;
    const float max_qop = model.cuts.max_qop;
    const Floats qop = clamp(load(is_final ? block.parameter[4] : block.seed[4]), -max_qop, max_qop);
    const Floats soft_squared = square(softness(model, qop));
    const Floats per_beta_squared = 1.0F + model.mass_squared * soft_squared;
    const Floats scattering = soft_squared * per_beta_squared;
    const Floats looseness = load(block.looseness);
    const Floats qop_per_loss = qop * abs(qop) * per_beta_squared;

    Vector5<Floats> track{};
    Covariance5<Floats> covariance{};
    start(block, true, track, covariance);
    Floats chi2 = 0.0F;
    const int n_stops = model.n_stops;
    Visit next(model.stops[0], block);
    for (int i = 0; i < n_stops; ++i) {
      const auto [stop, hits] = next;
      next = Visit(model.stops[min(i + 1, n_stops - 1)], block);
      Trace& trace = traces[i];
      Floats stretch = advance(track, stop.step);
      track.qop -= stop.loss * stretch * qop_per_loss;
      const Floats path = stop.step.dz * stretch;
      trace.x_per_sx = fused(path, square(track.sx * stretch), path);
      trace.y_per_sy = fused(path, square(track.sy * stretch), path);
      transport(covariance, trace.jacobian(stop));
      scatter(covariance, track, fused(stop.untidiness, looseness, stop.scattering) * stretch * scattering);
      if (stop.slots[0] < 0) continue;

      // Tracks that leave after FT34 have only idled so far.
      if (stop.enters_station == kFt34) start(block, load(block.seed_station) == kFt34, track, covariance);
      if (stop.enters_station >= 0) stretch = path_per_z(track.sx, track.sy);
      trace.y = track.y;
      trace.secant = secant(track, stretch, stop.tilt);
      trace.shift = stop.half_gap * stretch * less_product(track.sx, stop.tilt, track.sy);
      const Reading reading(hits, trace);
      trace.innovation = update(track, covariance, stop.tilt, reading.u, reading.variance, reading.variance > 0.0F);
      chi2 += fused(trace.innovation.weight, square(trace.innovation.residual), reading.chi2);
    }
    store(block.chi2, chi2);
    if (is_final) {
      report(track, covariance, block);
    } else {
      store(block.parameter[4], track.qop);
    }
  }

  /// Heavy particles, frames and an untidy field all bend tracks in ways that the model lacks. A track
  /// whose first fit is too poor for chance gets as much leeway as it takes, up to a limit.
  HITWEAVE_FN Mask loosen(FitBlock& block) const {
    constexpr float kChi2PerUnit = 5.0F;
    const Floats excess = load(block.chi2) - 2.0F * load(block.n_linked);
    const Mask poor = excess > 0.0F;
    store(block.looseness,
          select(poor, min(excess * (1.0F / kChi2PerUnit), Floats(work.model->cuts.max_looseness)), Floats(0.0F)));
    return poor;
  }

  HITWEAVE_FN void smooth(FitBlock& block, const Trace* traces) const {
    const Model& model = *work.model;
    Vector5<Floats> pull{};
    Stop stop_ahead{};
    Trace ahead{};
    const auto read_ahead = [&](int i) {
      stop_ahead = model.stops[i];
      ahead.x_per_sx = traces[i].x_per_sx;
      ahead.y_per_sy = traces[i].y_per_sy;
      if (stop_ahead.slots[0] >= 0) ahead = traces[i];
    };
    read_ahead(model.n_stops - 1);
    for (int i = model.n_stops - 1; i >= 0; --i) {
      const Stop stop = stop_ahead;
      const Trace trace = ahead;
      read_ahead(max(i - 1, 0));
      if (stop.slots[0] >= 0) {
        const Floats u = smooth_update(pull, trace.innovation, stop.tilt);
        for (int side = 0; side < 2; ++side) {
          FitBlock::Crossing crossing{};
          store(crossing.u, side == 0 ? u - trace.shift : u + trace.shift);
          store(crossing.y, trace.y);
          store(crossing.secant, trace.secant);
          block.crossings[stop.slots[side]] = crossing;
        }
      }
      smooth_transport(pull, trace.jacobian(stop));
    }
  }

  HITWEAVE_FN void operator()(Ints fits, Mask live) const {
    FitBlock& block = FitSlot(work, first_lane(fits)).block;
    Trace traces[kMaxStops];
    // Lanes that need no leeway get the same from a second round, so they do not depend on their neighbours.
    for (bool first = !is_final;; first = false) {
      filter(block, traces);
      if (!first || !any(loosen(block) && live)) break;
    }
    smooth(block, traces);
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
