#pragma once

// From a road to a line that has each hit on its side of the wire.

#include "detectors/straws/planes/kernels/road_hits.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// The two places in a module that its hits agree on best. A drift radius leaves the side of the wire open, and a
/// second hit mostly settles it.
class Places {
 public:
  Floats u[2];
  Mask is_open;  // the second place is nearly as good

  Places() = default;
  HITWEAVE_FN Places(const Model& model, const Module& module, const RoadHits& hits, const LineOf<Floats>& road,
                     Floats error, Floats slope_error) {
    constexpr float kSigmas = 4.5F;
    constexpr float kHitsPerChi2 = 0.02F;  // of its distance from the road
    constexpr float kClearLead = 0.75F;    // in hits
    const Passage<Floats> middle(module.middle, road);
    const Floats secant = middle.secant();
    const Floats gate = kSigmas * module.sigma * secant + module.gap * slope_error;
    const Floats per_gate = 1.0F / gate;
    const Floats per_variance = kHitsPerChi2 / square(error);

    // All places count from the road.
    Floats wires[kRoom];
    Floats radii[kRoom];
    int count = 0;
    for (int layer = module.first_layer; layer < module.end_layer; ++layer) {
      const Floats own = Passage<Floats>(model.layers[layer], road).u;
      for (int row = hits.first(layer); row < hits.end(layer); ++row) {
        wires[count] = hits.wire[row].get() - own;
        radii[count++] = hits.radius[row].get() * secant;
      }
    }
    Floats scores[2]{0.0F, 0.0F};
    u[0] = u[1] = 0.0F;
    for (int point = 0; point < 2 * count; ++point) {
      const Floats tried = point % 2 == 0 ? wires[point / 2] - radii[point / 2] : wires[point / 2] + radii[point / 2];
      Floats agreeing = 0.0F;
      Floats pull = 0.0F;
      for (int i = 0; i < count; ++i) {
        const Floats miss = wires[i] + copy_sign(radii[i], tried - wires[i]) - tried;
        agreeing += closeness(miss, per_gate);
        add_product(pull, closeness(miss, per_gate), miss);
      }
      const Floats place = tried + pull / max(agreeing, 1.0F);
      const Floats score = less_product(agreeing, per_variance, square(place));
      const Mask is_best = score > scores[0];
      const Mask is_other = abs(place - u[0]) > 0.5F * gate;
      const Floats loser = select(is_best, scores[0], score);
      const Mask is_second = is_other && loser > scores[1];
      u[1] = select(is_second, select(is_best, u[0], place), u[1]);
      scores[1] = select(is_second, loser, scores[1]);
      u[0] = select(is_best, place, u[0]);
      scores[0] = max(score, scores[0]);
    }
    is_open = scores[1] > max(scores[0] - kClearLead, 0.0F);
    u[1] = middle.u + select(is_open, u[1], u[0]);
    u[0] = middle.u + u[0];
  }

 private:
  static constexpr int kRoom = 2 * kMostRowsPerLayer;
};

/// Of the lines through those places in the modules of a basis, the one that touches the most drift circles.
HITWEAVE_FN LineOf<Floats> best_tangent(const Model& model, const Basis& basis, const RoadHits& hits,
                                        const LineOf<Floats>& road, const Floats (&variance)[kParameters],
                                        Floats error) {
  constexpr float kSigmas = 4;
  Places places[kParameters];
  for (int i = 0; i < kParameters; ++i) {
    places[i] = i < model.n_parameters ? Places(model, model.modules[basis.module[i]], hits, road, sqrt(variance[i]),
                                                basis.slope_error * error)
                                       : places[0];
  }
  Floats secants[kMaxPlanes];
  Floats per_gates[kMaxPlanes];
  for (int index = 0; index < model.n_modules; ++index) {
    const Module& module = model.modules[index];
    secants[index] = Passage<Floats>(module.middle, road).secant();
    per_gates[index] = 1.0F / (secants[index] * (kSigmas * module.sigma * basis.spread[module.first_layer]));
  }
  LineOf<Floats> best = road;
  Floats best_score = 0.0F;
  for (int choice = 0; choice < 1 << model.n_parameters; ++choice) {
    Floats u[kParameters];
    Mask is_new = true;
    HITWEAVE_UNROLLED
    for (int i = 0; i < kParameters; ++i) {
      const bool is_second = (choice >> i & 1) != 0;
      u[i] = is_second ? places[i].u[1] : places[i].u[0];
      if (is_second) is_new = is_new && places[i].is_open;
    }
    if (!any(is_new)) continue;
    const LineOf<Floats> line = line_through(model, basis, u);
    Floats score = 0.0F;
    for (int index = 0; index < model.n_modules; ++index) {
      const Module& module = model.modules[index];
      const Floats secant = secants[index];
      const Floats per_gate = per_gates[index];
      for (int layer = module.first_layer; layer < module.end_layer; ++layer) {
        const Floats there = Passage<Floats>(model.layers[layer], line).u;
        for (int row = hits.first(layer); row < hits.end(layer); ++row)
          score += closeness(less_product(abs(there - hits.wire[row].get()), hits.radius[row].get(), secant), per_gate);
      }
    }
    const Mask is_better = is_new && score > best_score;
    best_score = select(is_better, score, best_score);
    HITWEAVE_UNROLLED
    for (int i = 0; i < kParameters; ++i) best.at[i] = select(is_better, line.at[i], best.at[i]);
  }
  return best;
}

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
