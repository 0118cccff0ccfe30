#pragma once

#include "detectors/ft/kernels/dipole.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "hitweave/kernel/by_size.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/forward_track.hpp"
#include "physics/material.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// What the smoother gives: the track at its last station, also its place in each layer, or also its errors there.
enum class Smoothing : std::uint8_t { exit_only, all_layers, with_errors };

/// The Kalman filter and smoother through the field, one track a lane. The filter runs upstream, so
/// that it ends at FT1 with everything known. The track does not depend on how much of it is smoothed.
template <Smoothing kSmoothing>
struct Fit {
  static constexpr const char* kName = "Fit";
  static constexpr bool kNotesErrors = kSmoothing == Smoothing::with_errors;
  Tracker work;
  bool is_final;
  const int* chosen = nullptr;  // on a GPU: the fits to do, with -1 for none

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
    HITWEAVE_UNROLLED
    for (int i = 0; i < kParameters; ++i) {
      HITWEAVE_UNROLLED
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

  /// Those of a stop's two layers.
  struct Hits {
    Hit side[2];

    HITWEAVE_FN Hits(const Stop& stop, const FitBlock& block) {
      HITWEAVE_UNROLLED
      for (int i = 0; i < 2; ++i) {
        const FitBlock::Measurement& own = block.measured[max(stop.slots[i], 0)];
        side[i] = {load(own.wire), load(own.drift), load(own.variance)};
      }
      if (stop.slots[0] == stop.slots[1]) side[1].variance = 0.0F;
    }
  };

  /// A GPU reads hits and traces one stop early, and fetches them meanwhile. A CPU would only run out of registers.
  static constexpr bool kReadsEarly = kOnGpu;

  /// What the layers of a stop say of u there: their weighted mean, and the chi2 between them. The slope is known far
  /// better than it needs to be to bridge their gap.
  struct Reading {
    Floats u, variance, chi2;

    HITWEAVE_FN Reading(const Hit (&hits)[2], Floats secant, Floats shift) {
      const Floats variances[2]{hits[0].variance * square(secant), hits[1].variance * square(secant)};
      const Floats places[2]{fused(hits[0].drift, secant, hits[0].wire) + shift,
                             fused(hits[1].drift, secant, hits[1].wire) - shift};
      const Mask has_both = min(variances[0], variances[1]) > 0.0F;
      const Floats gap = select(has_both, places[1] - places[0], Floats(0.0F));
      const Floats per_variance = 1.0F / select(has_both, variances[0] + variances[1], Floats(1.0F));
      const Floats share = variances[0] * per_variance;
      u = fused(share, gap, select(variances[0] > 0.0F, places[0], places[1]));
      variance = select(has_both, share * variances[1], variances[0] + variances[1]);
      chi2 = square(gap) * per_variance;
    }
  };

  /// The scattering and the energy loss for the seed's q/p.
  struct Passage {
    Floats scattering, extra_scattering, qop_per_loss;

    HITWEAVE_FN Passage(const Model& model, const FitBlock& block) {
      const Floats qop = load(block.seed[physics::forward::kQop]);
      const Floats soft_squared = square(softness(model, qop));
      scattering = physics::scattering_factor(soft_squared, model.mass_squared);
      extra_scattering = scattering * load(block.looseness);
      qop_per_loss = qop * abs(qop) * physics::slowing_factor(soft_squared, model.mass_squared);
    }
  };

  HITWEAVE_FN void filter(FitBlock& block, Trace* traces, [[maybe_unused]] FitErrors* errors) const {
    const Model& model = *work.model;
    const Passage passage(model, block);
    Track track{};
    Covariance covariance{};
    Floats chi2 = 0.0F;
    Ints double_layers = 0;
    Hits early(model.stops[0], block);
    for (int station = kFt56; station > kFt12; --station) {
      // Tracks that leave after FT34 idle until then.
      const Mask starts = load(block.seed_station) < station + 1;
      start(block, starts, track, covariance);
      const int first = model.stations[station].first_stop;
      const int end = station == kFt56 ? model.stations[kFt34].first_stop : model.n_stops;
      Floats stretch = path_per_z(track.sx, track.sy);
      physics::KickNear<Floats> cell = physics::kick_ahead(track, stretch, 0.0F, model.stops[first].field, work.kicks);
      for (int i = first; i < end; ++i) {
        const Stop& stop = model.stops[i];
        const Stop& next = model.stops[min(i + 1, model.n_stops - 1)];
        Trace& trace = traces[i];

        // The field. A track that starts here has only the part of the kick that lies ahead.
        physics::Kick<Floats> kick = cell.on(track, stretch, stop.field);
        cell = physics::kick_ahead(track, stretch, stop.dz, next.field, work.kicks);
        Floats share_ahead = stop.field.leaving_share;
        if (i == first) {
          kick = kick.times(select(starts, share_ahead, Floats(1.0F)));
          share_ahead = select(starts, Floats(1.0F), share_ahead);
        }
        physics::ForwardJacobian<Floats> jacobian;
        physics::deflect(track, kick, stretch, jacobian);
        physics::transport_over_kick(covariance, jacobian);

        // The hits. The secant needs the direction at the stop itself.
        const Hits hits = kReadsEarly ? early : Hits(stop, block);
        if (kReadsEarly) early = Hits(next, block);
        if (stop.slots[0] >= 0) {
          Track there = track;
          subtract_product(there.sx, share_ahead * track.qop, jacobian.sx_per_qop);
          if (i == first) stretch = path_per_z(there.sx, there.sy);
          const Floats own_secant = secant(there, stretch, stop.tilt);
          const Floats shift = stop.half_gap * stretch * less_product(there.sx, stop.tilt, there.sy);
          const Reading reading(hits.side, own_secant, shift);
          if constexpr (kSmoothing != Smoothing::exit_only) {
            trace.y = track.y;
            trace.secant = own_secant;
            trace.shift = shift;
          }
          if constexpr (kNotesErrors) {
            store(errors->variance[stop.slots[0]], reading.variance);
            for (const int slot : stop.slots)
              store(errors->slope[slot], stretch * less_product(there.sx, stop.tilt, there.sy));
          }
          const physics::Innovation<Floats> innovation =
              physics::measure_u(track, covariance, stop.tilt, reading.u, reading.variance);
          trace.innovation = innovation;
          chi2 += fused(innovation.weight, square(innovation.residual), reading.chi2);
          double_layers = select(reading.variance > 0.0F, double_layers | stop.double_layer_bit, double_layers);
        }

        // On to the next stop, and through the material up to its hits.
        stretch = path_per_z(track.sx, track.sy);
        physics::drift(track, stop.dz, stretch, jacobian);
        physics::transport_over_drift(covariance, jacobian);
        physics::scatter(
            covariance, track,
            fused(stop.untidiness, passage.extra_scattering, stop.scattering * passage.scattering) * stretch);
        subtract_product(track.qop, stop.loss * stretch, passage.qop_per_loss);
        trace.jacobian = jacobian;
      }
    }
    store(block.chi2, chi2);
    store(block.parameter[physics::forward::kQop], track.qop);
    if (!is_final) return;
    report(track, covariance, block);
    store(block.double_layers, double_layers);
  }

  /// Heavy particles, decays in flight, frames and errors of the field all bend tracks in ways that the model lacks. A
  /// track whose first fit is too poor for chance gets as much leeway as it takes, up to a limit.
  HITWEAVE_FN Mask loosen(FitBlock& block) const {
    constexpr float kMostChi2PerHit = 2.0F;  // by chance
    constexpr float kChi2PerUnit = 5.0F;
    const Floats excess = load(block.chi2) - kMostChi2PerHit * load(block.n_linked);
    const Floats looseness = min(excess * (1.0F / kChi2PerUnit), Floats(work.model->cuts.max_looseness));
    store(block.looseness, select(excess > 0.0F, looseness, Floats(0.0F)));
    return load(block.looseness) > 0.0F;
  }

  /// Moves the seeds of the tracks that start in a station onto their smoothed tracks.
  HITWEAVE_FN void improve_seeds(FitBlock& block, int station, const Parameters& adjoint) const {
    constexpr int kQop = physics::forward::kQop;
    const Mask starts_here = load(block.seed_station) == station;
    const Parameters variances = seed_variances(block);
    HITWEAVE_UNROLLED
    for (int i = 0; i < kQop; ++i)
      store_if(block.seed[i], starts_here, fused(variances[i], adjoint[i], load(block.seed[i])));
    const float max_qop = work.model->cuts.max_qop;
    store_if(block.seed[kQop], starts_here, clamp(load(block.parameter[kQop]), -max_qop, max_qop));
  }

  HITWEAVE_FN void smooth(FitBlock& block, const Trace* traces) const {
    const Model& model = *work.model;
    Parameters adjoint{};
    Trace early{};
    early.jacobian = traces[model.n_stops - 1].jacobian;  // the last stop has no hits
    for (int i = model.n_stops - 1; i >= 0; --i) {
      const Stop& stop = model.stops[i];
      const Trace copy = early;
      const Trace& trace = kReadsEarly ? copy : traces[i];
      if (kReadsEarly && i > 0) {
        early.jacobian = traces[i - 1].jacobian;
        if (model.stops[i - 1].slots[0] >= 0) early = traces[i - 1];
      }
      physics::smooth_over_drift(adjoint, trace.jacobian);
      if (stop.slots[0] >= 0) {
        const Floats u = physics::smooth_u(adjoint, trace.innovation, stop.tilt);
        HITWEAVE_UNROLLED
        for (int side = 0; side < 2 && kSmoothing != Smoothing::exit_only; ++side) {
          FitBlock::Crossing& own = block.crossings[stop.slots[side]];
          put(own, side == 0 ? u - trace.shift : u + trace.shift, trace.y, trace.secant);
        }
      }
      physics::smooth_over_kick(adjoint, trace.jacobian);
      if (i == model.stations[kFt34].first_stop) improve_seeds(block, kFt34, adjoint);
    }
    improve_seeds(block, kFt56, adjoint);
  }

  /// Replaces the variances of the measurements, which the filter has noted, by those of the smoothed track.
  HITWEAVE_FN void smooth_errors(const Trace* traces, FitErrors& errors) const {
    const Model& model = *work.model;
    Covariance adjoint{};
    for (int i = model.n_stops - 1; i >= 0; --i) {
      const Stop& stop = model.stops[i];
      physics::smooth_over_drift(adjoint, traces[i].jacobian);
      if (stop.slots[0] >= 0) {
        const Floats variance =
            physics::smooth_u(adjoint, traces[i].innovation, stop.tilt, load(errors.variance[stop.slots[0]]));
        for (const int slot : stop.slots) store(errors.variance[slot], variance);
      }
      physics::smooth_over_kick(adjoint, traces[i].jacobian);
    }
  }

  HITWEAVE_FN void operator()(Ints fits, Mask live) const {
    const bool is_again = kOnGpu && chosen != nullptr;
    const int fit = is_again ? chosen[first_lane(fits)] : first_lane(fits);
    if (fit < 0) return;
    FitBlock& block = FitSlot(work, fit).block;
    FitErrors* errors = kNotesErrors ? &errors_of(work, fit) : nullptr;
    Trace traces[kMaxStops];
    // Lanes that need no leeway get the same from a second round, so they do not depend on their neighbours.
    for (bool first = !is_final && !is_again;; first = false) {
      filter(block, traces, errors);
      if (!first || !any(loosen(block) && live)) break;
      // Most warps would wait here for one or two threads, so a GPU gathers those for a launch of their own.
      if (kOnGpu) return;
    }
    smooth(block, traces);
    if constexpr (kNotesErrors) smooth_errors(traces, *errors);
  }
};

struct IsLoosened {
  Tracker work;

  HITWEAVE_FN int operator()(int index) const {
    const FitSlot fit(work, index);
    return fit(fit.block.looseness) > 0.0F ? 1 : kNoWork;
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
