#pragma once

#include "detectors/stt/kernels/fit.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Each lane's circle through the origin, and its two pivot hits.
struct Starts {
  Seed seed[kLanes];
  LaneCircles circle;
  PerLane<float> half_chord;
  PerLane<float> x[2], y[2], time[2];

  /// The t0 to try. The first few are those of known collisions, and an event has only its own.
  static constexpr int kMostTrials = 6;  // some 40 ns apart, which the fit can bridge
  static constexpr int kInformedTrials = 4;
  PerLane<float> trials[kMostTrials];
  PerLane<int> n_known;
  int n_trials;

  [[nodiscard]] HITWEAVE_FN Mask is_known(Floats t0) const {
    Mask found = false;
    for (int i = 0; i < n_trials; ++i) found = found || (n_known.get() > i && trials[i].get() == t0);
    return found;
  }
};

/// A fit keeps the sides of the wires that it starts with, so the start is searched for: among the four tangents to
/// the pivots' drift circles, for several t0 and curvatures. All are small offsets from the circle through the origin.
class Tangents {
 public:
  HITWEAVE_FN Tangents(const Workspace& work, const Fitter& fitter, const Starts& starts)
      : curve_(fitter.curve), starts_(starts), circle_(starts.circle.get()) {
    for (int end = 0; end < 2; ++end) ends_[end] = sight(circle_, starts.x[end].get(), starts.y[end].get());
    length_ = max(ends_[1].ahead - ends_[0].ahead, 0.5F);
    // Besides the circle itself: a straight line, and twice the curvature. A step moves the middle by 2 mm or more.
    constexpr float kLeastSagCm = 0.225F;
    constexpr float kLeastBend = 8 * kLeastSagCm;  // times the squared length
    const float least = work.model->gev_per_cm == 0.0F ? 0.0F : kLeastBend;
    bend_step_ = copy_sign(max(abs(circle_.curvature), least / square(length_)), circle_.curvature);
  }

  template <int kRoom>
  [[nodiscard]] HITWEAVE_FN Tracks best(const RoadHits<kRoom>& hits) const {
    constexpr float kBentPenalty = 0.3F;  // in hits, so that the circle through the beam wins a tie
    constexpr float kKnownBonus = 0.4F;
    Place places[kRoom];
    for (int i = 0; i < hits.most; ++i) {
      const Sight<Floats> wire = hits.sight_of(i, circle_);
      const Floats along = (wire.ahead - ends_[0].ahead) / length_;
      places[i] = {along, (wire.distance - ends_[0].distance - along * (ends_[1].distance - ends_[0].distance)) *
                              (1.0F / kGate)};
    }
    Guess best{-1.0F, 0.0F, 0.0F, {0.0F, 0.0F}};
    for (int time = 0; time < starts_.n_trials; ++time) {
      const Floats t0 = starts_.trials[time].get();
      const Floats bonus = select(starts_.n_known.get() > time, Floats(kKnownBonus), Floats(0.0F));
      const Floats radius[2]{drift_at(curve_, starts_.time[0].get() - t0).radius,
                             drift_at(curve_, starts_.time[1].get() - t0).radius};
      Floats scores[kBends][4];
      score_all(hits, places, t0, radius, scores);
      for (int bend = 0; bend < kBends; ++bend) {
        for (int sides = 0; sides < 4; ++sides) {
          const Floats score = scores[bend][sides] + bonus - (bend == 0 ? 0.0F : kBentPenalty);
          const Mask better = score > best.score;
          best = {select(better, score, best.score),
                  select(better, t0, best.t0),
                  select(better, bend_of(bend), best.bend),
                  {select(better, sides % 2 == 0 ? radius[0] : -radius[0], best.offset[0]),
                   select(better, sides == 0 || sides == 3 ? radius[1] : -radius[1], best.offset[1])}};
        }
      }
    }
    const Floats ahead = ends_[0].ahead;
    const Floats from = ends_[0].distance + best.offset[0];
    const Floats slope = (ends_[1].distance + best.offset[1] - from) / length_;
    const Floats shift = from - slope * ahead + 0.5F * best.bend * ahead * (ahead + length_);
    return {moved(circle_, shift, slope - best.bend * (ahead + 0.5F * length_), best.bend), best.t0};
  }

 private:
  static constexpr int kBends = 3;
  static constexpr float kGate = 0.13F;  // cm: half a step of t0

  /// A wire against the chord between the pivots' wires: from 0 to 1 along it, and in gates off it.
  struct Place {
    Floats along, off_chord;
  };

  struct Guess {
    Floats score, t0, bend;
    Floats offset[2];  // from the pivots' wires
  };

  [[nodiscard]] HITWEAVE_FN Floats bend_of(int bend) const {
    return bend == 0 ? Floats(0.0F) : (bend == 1 ? -bend_step_ : bend_step_);
  }

  template <int kRoom>
  HITWEAVE_FN void score_all(const RoadHits<kRoom>& hits, const Place* places, Floats t0, const Floats (&radius)[2],
                             Floats (&scores)[kBends][4]) const {
    for (auto& row : scores) {
      for (Floats& score : row) score = 0.0F;
    }
    // Lengths are in gates here.
    const Floats first = radius[0] / kGate;
    const Floats second = radius[1] / kGate;
    const Floats sag = (0.5F / kGate) * square(length_) * bend_step_;
    for (int i = 0; i < hits.most; ++i) {
      const Floats own_radius = drift_at(curve_, hits.time(i) - t0).radius;
      const Floats worth = worth_of(curve_, own_radius);
      const Floats own = own_radius * (1.0F / kGate);
      const auto [along, off_chord] = places[i];
      const Floats step = sag * along * (along - 1.0F);
      const Floats same = fused(along, second - first, first);
      const Floats crossed = less_product(first, along, second + first);
      const Floats offs[kBends]{off_chord, off_chord + step, off_chord - step};
      for (int bend = 0; bend < kBends; ++bend) {
        const Floats distances[4]{offs[bend] - same, offs[bend] + same, offs[bend] - crossed, offs[bend] + crossed};
        for (int sides = 0; sides < 4; ++sides)
          add_product(scores[bend][sides], worth, closeness(abs(distances[sides]) - own));
      }
    }
  }

  const DriftCurve& curve_;
  const Starts& starts_;
  Circles circle_;
  Sight<Floats> ends_[2];
  Floats length_, bend_step_;
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
