#pragma once

#include "compute/kernel.hpp"
#include "ft/kernels/event.hpp"
#include "ft/kernels/track_filter.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Fits every candidate twice, one a lane. In between, the smoothed track picks its hits and their
/// sides afresh in all layers, which drops wrong hits and finds those that the roads missed.
struct Fit {
  static constexpr const char* kName = "Fit";
  Workspace work;

  /// The candidates in these lanes, and where their events' hits are.
  struct Tracks {
    Ints candidate, first_hit, layers;
  };

  [[nodiscard]] HITWEAVE_FN Tracks tracks_of(Ints fits) const {
    const Candidate* all = work.candidates;
    const Ints candidate = gather(work.candidate_of_fit, fits);
    const Ints event = gather_member(all, all->event, candidate);
    const int* offsets = reinterpret_cast<const int*>(work.input.event_offsets);
    return {candidate, gather(offsets, event) - offsets[0], event * (kLayers + 1)};
  }

  [[nodiscard]] HITWEAVE_FN Seed seed_of(Ints candidate) const {
    const Model& model = *work.model;
    const Candidate* all = work.candidates;
    Seed seed{};
    const Floats qop = gather_member(all, all->at[kFt34].qop, candidate);
    for (int station = kFt34; station <= kFt56; ++station) {
      const Guess& at = all->at[station];
      seed.behind[station] = from_slopes(gather_member(all, at.x, candidate), gather_member(all, at.y, candidate),
                                         gather_member(all, at.tx, candidate), gather_member(all, at.ty, candidate), qop);
      advance(seed.behind[station], model.stations[station].to_last_layer);
    }
    seed.station = select(gather_member(all, all->n_hits[kFt56], candidate) > 0, Ints(kFt56), Ints(kFt34));
    const float unresolved = qop_of_turn(0.02F, model.stations[kFt56].kick - model.stations[kFt12].kick);
    seed.qop_variance = square(0.1F * qop) + square(unresolved);
    return seed;
  }

  HITWEAVE_FN Ints read_links(const Tracks& tracks, Measurement* measured) const {
    const Hit* hits = work.hits;
    Ints n_hits = 0;
    for (int slot = 0; slot < kLayers; ++slot) {
      const Ints link = gather_member(work.candidates, work.candidates->links[slot], tracks.candidate);
      const Ints hit = tracks.first_hit + (max(link, 0) >> 1);
      measured[slot] = {gather_member(hits, hits->u, hit),
                        gather_member(hits, hits->radius, hit) * to_float((link & 1) * 2 - 1),
                        select(link >= 0, gather_member(hits, hits->variance, hit), Floats(0.0F))};
      n_hits += select(link >= 0, Ints(1), Ints(0));
    }
    return n_hits;
  }

  /// A layer's hits that the track touches: the first two, as a steep track crosses two straws.
  struct Pick {
    Ints hit[kHitsPerLayer];
    Measurement mean;
    Floats disagreement;  // the chi2 between the two
  };

  [[nodiscard]] HITWEAVE_FN Pick pick(const Tracks& tracks, int slot, Mask open, Floats u, Floats y, Floats secant) const {
    constexpr float kBeyondStrawEnd = 1.5F;
    const Hit* hits = work.hits;
    const Floats reach = work.model->max_radius * secant;
    Ints next = gather(work.first_hit + slot, tracks.layers);
    const Ints end = select(open, gather(work.first_hit + slot + 1, tracks.layers), next);
    const auto at = [&](Ints index) { return tracks.first_hit + select(index < end, index, Ints(0)); };

    for (Ints index = next; any(index < end); index += 1) {
      next += select(index < end && gather_member(hits, hits->u, at(index)) < u - reach, Ints(1), Ints(0));
    }
    Pick found{{-1, -1}, {0.0F, 0.0F, 0.0F}, 0.0F};
    for (;; next += 1) {
      const Ints hit = at(next);
      const Floats wire = gather_member(hits, hits->u, hit);
      const Mask near = next < end && wire < u + reach;
      if (!any(near)) break;
      const Floats drift = copy_sign(gather_member(hits, hits->radius, hit), u - wire);
      const Floats variance = gather_member(hits, hits->variance, hit);
      const Floats off = wire + drift * secant - u;
      const Mask touched = near && square(off) < square(work.model->cuts.hit_gate * secant) * variance &&
                           abs(y - gather_member(hits, hits->y_centre, hit)) <
                               gather_member(hits, hits->y_reach, hit) + kBeyondStrawEnd;
      const Mask is_first = touched && found.hit[0] < 0;
      const Mask is_second = touched && !is_first && found.hit[1] < 0;
      Measurement& mean = found.mean;
      if (any(is_second)) {
        const Floats per_variance = 1.0F / (mean.variance + variance);
        const Floats share = mean.variance * per_variance;
        const Floats apart = (wire - mean.wire) / secant + drift - mean.drift;
        found.hit[1] = select(is_second, next, found.hit[1]);
        found.disagreement = select(is_second, square(apart) * per_variance, found.disagreement);
        mean = {select(is_second, mean.wire + share * (wire - mean.wire), mean.wire),
                select(is_second, mean.drift + share * (drift - mean.drift), mean.drift),
                select(is_second, share * variance, mean.variance)};
      }
      found.hit[0] = select(is_first, next, found.hit[0]);
      mean = {select(is_first, wire, mean.wire), select(is_first, drift, mean.drift),
              select(is_first, variance, mean.variance)};
    }
    return found;
  }

  /// Heavy particles, frames and an untidy field all look like more scattering. A track whose first
  /// fit is too poor for chance gets as much more as it takes, up to a limit.
  [[nodiscard]] HITWEAVE_FN Floats scattering_scale(Floats chi2, Ints n_hits) const {
    constexpr float kChi2PerScale = 5.0F;
    const Floats excess = chi2 - 2.0F * to_float(n_hits);
    return clamp(1.0F + excess * (1.0F / kChi2PerScale), 1.0F, work.model->cuts.max_scattering_scale);
  }

  /// Writes the state at FT1 as slopes, with its errors and correlations.
  HITWEAVE_FN static void report(const TrackFilter& fit, FitBlock& block, int lane) {
    const Vector5<Floats>& track = fit.track;
    const Covariance5<Floats>& c = fit.covariance;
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
      store(&block.parameter[i][lane], parameter[i]);
      store(&block.sigma[i][lane], sigma[i]);
      for (int j = 0; j < i; ++j, ++pair) {
        const Floats size = max(sigma[i] * sigma[j], Floats(1e-30F));
        store(&block.correlation[pair][lane], clamp(covariance[pair] / size, -1.0F, 1.0F));
      }
    }
  }

  HITWEAVE_FN void operator()(Ints fits, Mask live) const {
    const Model& model = *work.model;
    FitBlock& block = work.fits[first_lane(fits) / kWidestLanes];
    const int lane = first_lane(fits) % kWidestLanes;
    const Tracks tracks = tracks_of(select(live, fits, Ints(first_lane(fits))));
    const Seed seed = seed_of(tracks.candidate);
    Measurement measured[kLayers];
    TrackFilter fit;

    const Ints linked = read_links(tracks, measured);
    fit.filter(model, seed, measured, seed.behind[kFt34].qop, 1.0F);
    const Floats scale = scattering_scale(fit.chi2, linked);

    Ints n_hits = 0;
    Floats disagreement = 0.0F;
    fit.smooth(model, [&](int slot, Floats u, Floats y, Floats secant) {
      const Pick found = pick(tracks, slot, seed.station >= slot / kStationLayers, u, y, secant);
      measured[slot] = found.mean;
      disagreement += found.disagreement;
      for (int i = 0; i < kHitsPerLayer; ++i) {
        store(&block.hit[i][slot][lane], found.hit[i]);
        n_hits += select(found.hit[i] >= 0, Ints(1), Ints(0));
      }
    });

    fit.filter(model, seed, measured, clamp(fit.track.qop, -model.cuts.max_qop, model.cuts.max_qop), scale);
    fit.smooth(model, [&](int slot, Floats u, Floats /*y*/, Floats secant) {
      store(&block.u[slot][lane], u);
      store(&block.secant[slot][lane], secant);
    });

    // A hit is worth one point, less its share of chi2: nothing at four standard deviations.
    const Floats chi2 = fit.chi2 + disagreement;
    const Ints ndf = n_hits - (model.has_field ? kParameters : kParameters - 1);
    const Floats quality = to_float(n_hits) - chi2 * (1.0F / 16.0F) - sqrt(scale) + 1.0F;
    const Mask good = n_hits >= model.cuts.min_track_hits && chi2 < model.cuts.max_chi2_per_ndf * to_float(ndf);
    report(fit, block, lane);
    store(&block.chi2[lane], chi2);
    store(&block.scattering_scale[lane], scale);
    store(&block.quality[lane], select(good, max(quality, Floats(1.0F)), Floats(0.0F)));
    store(&block.n_hits[lane], n_hits);
    store(&block.ndf[lane], ndf);
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
