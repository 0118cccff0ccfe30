#pragma once

#include <cstdint>

#include "detectors/straws/planes/kernels/sides.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// Fits a line by least squares in each lane's road. Every round chooses the hits and their sides afresh.
struct FitRoads {
  static constexpr const char* kName = "FitRoads";
  static constexpr int kRegisters = 128;
  static constexpr int kRounds = 2;
  Workspace work;
  int pass;

  /// A hit against a line, in u.
  struct Contact {
    Floats side;
    Floats weight;  // of its radius; 0 outside the gate

    HITWEAVE_FN Contact(const RoadHits& hits, int row, Floats u, Floats secant, float gate) {
      side = copy_sign(Floats(1.0F), u - hits.wire[row].get());
      const Floats own = hits.weight[row].get();
      weight = select(square(miss(hits, row, u, secant)) * own < square(gate * secant), own, 0.0F);
    }

    [[nodiscard]] HITWEAVE_FN Floats miss(const RoadHits& hits, int row, Floats u, Floats secant) const {
      return fused(side * hits.radius[row].get(), secant, hits.wire[row].get() - u);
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
        const Contact contact(hits, row, passage.u, secant, gate);
        weight += contact.weight;
        add_product(pull, contact.weight, contact.miss(hits, row, passage.u, secant));
      }
      Floats slopes[kParameters];
      passage.derive(layer, slopes);
      fit.add(slopes, pull / select(weight > 0.0F, weight, 1.0F), weight / square(secant));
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
      const Floats per_secant = 1.0F / secant;
      Mask has_hit = false;
      for (int row = hits.first(index); row < hits.end(index); ++row) {
        const Contact contact(hits, row, chosen.u, secant, model.cuts.hit_gate);
        const Mask is_used = live && contact.weight > 0.0F && tally.hits < kMaxTrackHits;
        if (!any(is_used)) continue;
        const Floats miss = contact.miss(hits, row, fitted.u, secant) * per_secant;
        add_product(tally.chi2, select(is_used, contact.weight, 0.0F), square(miss));
        tally.hits += select(is_used, Ints(1), Ints(0));
        has_hit = has_hit || is_used;
        PerLane<int> sides;
        PerLane<float> residuals;
        sides.set(truncate(contact.side));
        residuals.set(hits.radius[row].get() - abs(fitted.u - hits.wire[row].get()) * per_secant);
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

  [[nodiscard]] HITWEAVE_FN Mask meets(const Demand& demand, const Tally& tally) const {
    return tally.layers >= work.model->cuts.min_layers &&
           to_float(tally.layers) >= demand.layer_share * to_float(tally.crossed) &&
           tally.chi2 < demand.chi2_per_ndf * to_float(tally.hits - work.model->n_parameters);
  }

  /// A layer with a hit is worth one point, less its share of chi2: nothing at four standard deviations.
  [[nodiscard]] HITWEAVE_FN Floats quality_of(const Tally& tally) const {
    constexpr float kLayersPerChi2 = 1.0F / 16;
    return select(meets(work.model->cuts.demand, tally),
                  max(less_product(to_float(tally.layers), kLayersPerChi2, tally.chi2), 1.0F), 0.0F);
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
    const unsigned sure_lanes = lane_bits(meets(model.passes[pass].demand, tally));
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
      candidates[lane].is_sure = (sure_lanes >> lane & 1) != 0;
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
