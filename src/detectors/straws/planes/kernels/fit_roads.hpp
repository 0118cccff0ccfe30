#pragma once

#include <cstdint>

#include "detectors/straws/planes/kernels/sides.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// Fits a line by least squares in each lane's road. Every round chooses the hits and their sides afresh.
struct FitRoads {
  static constexpr const char* kName = "FitRoads";
  static constexpr int kRegisters = 128;
  static constexpr int kRounds = 3;
  Workspace work;
  int pass;

  /// A hit against a line, in u.
  struct Contact {
    Floats side, weight;  // the latter is 0 outside the gate

    HITWEAVE_FN Contact(const Kind& kind, Floats wire, Floats radius, Floats u, Floats secant, float gate)
        : side(copy_sign(Floats(1.0F), u - wire)) {
      const Floats variance = square(evaluate(kind.sigma_of_radius, radius) * secant);
      weight =
          select(square(less_product(abs(u - wire), radius, secant)) < square(gate) * variance, 1.0F / variance, 0.0F);
    }
  };

  /// `spread` widens the gate of each layer, and may be null.
  HITWEAVE_FN Equations<Floats> improve(const RoadHits& hits, LineOf<Floats>& line, const float* spread) const {
    const Model& model = *work.model;
    Equations<Floats> fit;
    for (int index = 0; index < model.n_layers; ++index) {
      const Layer& layer = model.layers[index];
      const Passage<Floats> passage(layer, line);
      const Floats secant = passage.secant();
      const float gate = model.cuts.hit_gate * (spread != nullptr ? spread[index] : 1.0F);
      Floats weight = 0.0F;
      Floats pull = 0.0F;
      for (int row = hits.first(index); row < hits.end(index); ++row) {
        const Floats wire = hits.wire[row].get();
        const Floats radius = hits.radius[row].get();
        const Contact contact(model.kinds[layer.kind], wire, radius, passage.u, secant, gate);
        weight += contact.weight;
        add_product(pull, contact.weight, fused(contact.side * radius, secant, wire - passage.u));
      }
      Floats slopes[kParameters];
      passage.derive(layer, slopes);
      fit.add(slopes, pull / select(weight > 0.0F, weight, 1.0F), weight);
    }
    solve(model, fit, line);
    return fit;
  }

  struct Tally {
    Floats chi2 = 0.0F;
    Ints hits = 0, layers = 0, crossed = 0;
  };

  /// Lists the hits that the last round has chosen along the line `before` it, with their residuals from the line
  /// after.
  HITWEAVE_FN Tally list_hits(const RoadHits& hits, const LineOf<Floats>& before, const LineOf<Floats>& after,
                              Candidate* candidates, Mask live) const {
    const Model& model = *work.model;
    Tally tally;
    PerLane<int> listed;
    listed.set(Ints(0));
    for (int index = 0; index < model.n_layers; ++index) {
      const Layer& layer = model.layers[index];
      const Passage<Floats> chosen(layer, before);
      const Passage<Floats> fitted(layer, after);
      const Floats secant = chosen.secant();
      Mask has_hit = false;
      for (int row = hits.first(index); row < hits.end(index); ++row) {
        const Floats wire = hits.wire[row].get();
        const Floats radius = hits.radius[row].get();
        const Contact contact(model.kinds[layer.kind], wire, radius, chosen.u, secant, model.cuts.hit_gate);
        const Mask is_used = live && contact.weight > 0.0F && tally.hits < kMaxTrackHits;
        add_product(tally.chi2, contact.weight, square(fused(contact.side * radius, secant, wire - fitted.u)));
        tally.hits += select(is_used, Ints(1), Ints(0));
        has_hit = has_hit || is_used;
        PerLane<int> sides;
        PerLane<float> residuals;
        sides.set(truncate(contact.side));
        residuals.set(radius - abs(fitted.u - wire) / secant);
        for_each_lane(is_used, [&](int lane) {
          candidates[lane].hits[listed[lane]++] = {hits.hit[row][lane], static_cast<std::int16_t>(sides[lane]),
                                                   residuals[lane]};
        });
      }
      const Floats v = fitted.v(layer, after);
      const Mask is_inside = fitted.u > layer.u_low && fitted.u < layer.u_high && v > layer.v_low && v < layer.v_high;
      tally.layers += select(has_hit, Ints(1), Ints(0));
      tally.crossed += select(has_hit || is_inside, Ints(1), Ints(0));
    }
    return tally;
  }

  /// A layer with a hit is worth one point, less its share of chi2: nothing at four standard deviations.
  [[nodiscard]] HITWEAVE_FN Floats quality_of(const Tally& tally) const {
    constexpr float kLayersPerChi2 = 1.0F / 16;
    const Cuts& cuts = work.model->cuts;
    const Pass& own = work.model->passes[pass];
    const Mask is_good = tally.layers >= cuts.min_layers &&
                         to_float(tally.layers) >= own.min_layer_share * to_float(tally.crossed) &&
                         tally.chi2 < own.max_chi2_per_ndf * to_float(tally.hits - work.model->n_parameters);
    return select(is_good, max(less_product(to_float(tally.layers), kLayersPerChi2, tally.chi2), 1.0F), 0.0F);
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    const Model& model = *work.model;
    const Basis& basis = basis_of(model, pass);
    const Ints own = select(live, items, Ints(first_lane(items)));
    PerLane<int> events;
    events.set(gather_member(work.roads, work.roads->event, own));
    LineOf<Floats> line;
    Floats variance[kParameters];
    Floats worst_variance = 0.0F;
    HITWEAVE_UNROLLED
    for (int i = 0; i < kParameters; ++i) {
      line.at[i] = gather_member(work.roads, work.roads->line.at[i], own);
      variance[i] = gather_member(work.roads, work.roads->variance[i], own);
      worst_variance = max(worst_variance, variance[i]);
    }
    const Floats error = sqrt(worst_variance);
    const RoadHits hits(work, basis, events, live, line, error);
    line = best_tangent(model, basis, hits, line, variance, error);
    LineOf<Floats> before = line;
    Equations<Floats> fit;
    for (int round = 0; round < kRounds; ++round) {
      before = line;
      fit = improve(hits, line, round == 0 ? basis.spread : nullptr);
    }

    Candidate* candidates = work.candidates + first_lane(items);
    const Tally tally = list_hits(hits, before, line, candidates, live);
    PerLane<float> quality;
    quality.set(quality_of(tally));
    PerLane<float> covariance[kCovariances];
    HITWEAVE_UNROLLED
    for (int i = 0; i < kParameters; ++i) {
      Floats column[kParameters];
      fit.covariance_with(i, column);
      HITWEAVE_UNROLLED
      for (int j = 0; j <= i; ++j) covariance[i * (i + 1) / 2 + j].set(column[j]);
    }
    for_each_lane(live, [&](int lane) {
      Track& track = candidates[lane].track;
      candidates[lane].quality = quality[lane];
      HITWEAVE_UNROLLED
      for (int i = 0; i < kParameters; ++i) track.line.at[i] = lane_of(line.at[i], lane);
      for (int i = 0; i < kCovariances; ++i) track.covariance[i] = covariance[i][lane];
      track.chi2 = lane_of(tally.chi2, lane);
      track.n_hits = lane_of(tally.hits, lane);
      track.n_layers = lane_of(tally.layers, lane);
    });
  }
};

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
