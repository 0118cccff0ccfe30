#pragma once

#include "detectors/ft/kernels/dipole.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/forward_track.hpp"
#include "physics/material.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// The Kalman filter and smoother through the field, one track a lane. The filter runs upstream, so
/// that it ends at FT1 with everything known.
struct Fit {
  static constexpr const char* kName = "Fit";
  Workspace work;
  bool is_final;

  using Track = ForwardTrack<Floats>;
  using Covariance = physics::ForwardCovariance<Floats>;
  using Parameters = physics::ForwardVector<Floats>;

  /// What the smoother needs of each stop.
  struct Trace {
    physics::Innovation<Floats> innovation;
    physics::ForwardJacobian<Floats> jacobian;
    Floats y, secant, shift;  // the last is the change of u from the stop to its downstream layer
  };

  /// A seed's errors are far above the fit's, so that its hits are not counted twice. They are no larger than that
  /// needs, since single precision loses what is 10^7 times smaller: a fast track's final fit starts from a narrow
  /// seed.
  [[nodiscard]] HITWEAVE_FN Parameters seed_variances(const FitBlock& block) const {
    constexpr float kXCm = 0.3F;
    constexpr float kYCm = 3.0F;
    constexpr float kAngle = 0.02F;
    constexpr float kLeastAngle = 0.002F;
    constexpr float kAnglePerQop = 0.03F;  // GeV/c
    constexpr float kWiderInY = 1.5F;      // as stereo wires measure less well
    constexpr float kShareOfQop = 0.1F;
    const Model& model = *work.model;
    const Floats qop = load(block.seed[physics::forward::kQop]);
    const Floats angle = is_final ? min(kLeastAngle + kAnglePerQop * softness(model, qop), Floats(kAngle)) : kAngle;
    const Floats unresolved = qop_of_turn(angle, model.stations[kFt56].kick - model.stations[kFt12].kick);
    return {{square(kXCm), square(kYCm), square(angle), square(kWiderInY * kAngle),
             square(kShareOfQop * qop) + square(unresolved)}};
  }

  /// Starts the chosen lanes from their seeds.
  HITWEAVE_FN void start(const FitBlock& block, Mask which, Track& track, Covariance& c) const {
    const auto seed = [&](int i, Floats old) { return select(which, load(block.seed[i]), old); };
    track = {seed(0, track.x), seed(1, track.y), seed(2, track.sx), seed(3, track.sy), seed(4, track.qop)};
    const Parameters variances = seed_variances(block);
    for (int i = 0; i < kParameters; ++i) {
      for (int j = 0; j <= i; ++j) c(i, j) = select(which, i == j ? variances[i] : Floats(0.0F), c(i, j));
    }
  }

  /// Writes the state at FT1 as slopes, with its errors and correlations.
  HITWEAVE_FN static void report(const Track& track, Covariance c, FitBlock& block) {
    const Floats stretch = path_per_z(track.sx, track.sy);
    const Floats parameter[kParameters] = {track.x, track.y, track.sx * stretch, track.sy * stretch, track.qop};
    physics::to_slopes(c, parameter[physics::forward::kSx], parameter[physics::forward::kSy], stretch);
    const physics::Errors<kParameters, Floats> errors(c);
    for (int i = 0; i < kParameters; ++i) {
      store(block.parameter[i], parameter[i]);
      store(block.sigma[i], errors.sigma[i]);
    }
    for (int i = 0; i < kCorrelations; ++i) store(block.correlation[i], errors.correlation[i]);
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

  /// Gives the track the kick of a stop's field, of which a track that has just started there gets only what lies
  /// ahead. Returns the track as it is at the stop itself.
  [[nodiscard]] HITWEAVE_FN Track pass_field(int index, Mask has_started, Floats stretch, Track& track,
                                             physics::ForwardJacobian<Floats>& jacobian) const {
    const physics::KickPlane& plane = work.model->stops[index].field;
    physics::Kick<Floats> kick = physics::kick_on(track, stretch, plane, work.kicks);
    Floats share_behind = 1.0F - plane.leaving_share;
    if (any(has_started)) {
      kick = kick.times(select(has_started, Floats(plane.leaving_share), Floats(1.0F)));
      share_behind = select(has_started, Floats(0.0F), share_behind);
    }
    Track there = track;
    physics::deflect(track, kick, stretch, jacobian);
    add_product(there.sx, share_behind, track.sx - there.sx);
    add_product(there.sy, share_behind, track.sy - there.sy);
    return there;
  }

  HITWEAVE_FN void filter(FitBlock& block, Trace* traces) const {
    const Model& model = *work.model;
    const Floats qop = load(block.seed[physics::forward::kQop]);
    const Floats soft_squared = square(softness(model, qop));
    const Floats scattering = physics::scattering_factor(soft_squared, model.mass_squared);
    const Floats looseness = load(block.looseness);
    const Floats qop_per_loss = qop * abs(qop) * physics::slowing_factor(soft_squared, model.mass_squared);

    Track track{};
    Covariance covariance{};
    Floats chi2 = 0.0F;
    const int n_stops = model.n_stops;
    Visit next(model.stops[0], block);
    for (int i = 0; i < n_stops; ++i) {
      const auto [stop, hits] = next;
      next = Visit(model.stops[min(i + 1, n_stops - 1)], block);
      Trace& trace = traces[i];
      physics::ForwardJacobian<Floats> jacobian;
      Floats stretch = path_per_z(track.sx, track.sy);
      physics::drift(track, stop.dz, stretch, jacobian);
      physics::transport_over_drift(covariance, jacobian);
      physics::scatter(covariance, track, fused(stop.untidiness, looseness, stop.scattering) * stretch * scattering);
      track.qop -= stop.loss * stretch * qop_per_loss;

      // Tracks that leave after FT34 have only idled so far.
      Mask starts = false;
      if (stop.enters_station > kFt12) {
        starts = load(block.seed_station) < stop.enters_station + 1;
        start(block, starts, track, covariance);
        stretch = path_per_z(track.sx, track.sy);
      }
      const Track there = pass_field(i, starts, stretch, track, jacobian);
      physics::transport_over_kick(covariance, jacobian);
      trace.jacobian = jacobian;
      if (stop.slots[0] < 0) continue;

      if (stop.enters_station >= 0) stretch = path_per_z(there.sx, there.sy);
      trace.y = there.y;
      trace.secant = secant(there, stretch, stop.tilt);
      trace.shift = stop.half_gap * stretch * less_product(there.sx, stop.tilt, there.sy);
      const Reading reading(hits, trace);
      trace.innovation = physics::measure_u(track, covariance, stop.tilt, reading.u, reading.variance);
      chi2 += fused(trace.innovation.weight, square(trace.innovation.residual), reading.chi2);
    }
    store(block.chi2, chi2);
    if (is_final) {
      report(track, covariance, block);
    } else {
      store(block.parameter[physics::forward::kQop], track.qop);
    }
  }

  /// Heavy particles, decays in flight, frames and errors of the field all bend tracks in ways that the model lacks. A
  /// track whose first fit is too poor for chance gets as much leeway as it takes, up to a limit.
  HITWEAVE_FN Mask loosen(FitBlock& block) const {
    constexpr float kMostChi2PerHit = 2.0F;  // by chance
    constexpr float kChi2PerUnit = 5.0F;
    const Floats excess = load(block.chi2) - kMostChi2PerHit * load(block.n_linked);
    const Mask poor = excess > 0.0F;
    store(block.looseness,
          select(poor, min(excess * (1.0F / kChi2PerUnit), Floats(work.model->cuts.max_looseness)), Floats(0.0F)));
    return poor;
  }

  /// Moves the seeds of the tracks that start in a station onto their smoothed tracks.
  HITWEAVE_FN void improve_seeds(FitBlock& block, int station, const Parameters& adjoint) const {
    constexpr int kQop = physics::forward::kQop;
    const Mask starts_here = load(block.seed_station) == station;
    const Parameters variances = seed_variances(block);
    for (int i = 0; i < kQop; ++i)
      store_if(block.seed[i], starts_here, fused(variances[i], adjoint[i], load(block.seed[i])));
    const float max_qop = work.model->cuts.max_qop;
    store_if(block.seed[kQop], starts_here, clamp(load(block.parameter[kQop]), -max_qop, max_qop));
  }

  HITWEAVE_FN void smooth(FitBlock& block, const Trace* traces) const {
    const Model& model = *work.model;
    Parameters adjoint{};
    Stop stop_ahead{};
    Trace ahead{};
    const auto read_ahead = [&](int i) {
      stop_ahead = model.stops[i];
      ahead.jacobian = traces[i].jacobian;
      if (stop_ahead.slots[0] >= 0) ahead = traces[i];
    };
    read_ahead(model.n_stops - 1);
    for (int i = model.n_stops - 1; i >= 0; --i) {
      const Stop stop = stop_ahead;
      const Trace trace = ahead;
      read_ahead(max(i - 1, 0));
      if (stop.slots[0] >= 0) {
        const Floats u = physics::smooth_u(adjoint, trace.innovation, stop.tilt);
        for (int side = 0; side < 2; ++side) {
          FitBlock::Crossing crossing{};
          store(crossing.u, side == 0 ? u - trace.shift : u + trace.shift);
          store(crossing.y, trace.y);
          store(crossing.secant, trace.secant);
          block.crossings[stop.slots[side]] = crossing;
        }
      }
      physics::smooth_over_kick(adjoint, trace.jacobian);
      if (stop.enters_station > kFt12) improve_seeds(block, stop.enters_station, adjoint);
      physics::smooth_over_drift(adjoint, trace.jacobian);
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
