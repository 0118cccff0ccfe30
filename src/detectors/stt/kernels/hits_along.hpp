#pragma once

// An accepted arc in each lane, with its hits in the order in which the final fit meets them.

#include <cstdint>

#include "detectors/stt/kernels/road_hits.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN ArcFit& fit_of(const Workspace& work, const Arc& arc, Hypothesis hypothesis) {
  return work.arc_fits[kHypotheses * (&arc - work.arcs) + hypothesis];
}

/// Whether it is soft enough to come back to the straws after it has left them.
HITWEAVE_FN bool may_fly_inward(const Arc& arc) {
  return abs(arc.circle.curvature) > kWidestTurn && !arc.is_surely_outward;
}

/// Whether a positive particle would have flown against the direction in which the arc was found.
template <class Number>
HITWEAVE_FN auto is_negative_outward(const Model& model, Number curvature) {
  return curvature * model.gev_per_cm > 0.0F;
}

/// Whether it can be positive, and is so slow that a proton would scatter much more than a pion.
HITWEAVE_FN bool may_be_slow_proton(const Model& model, const Arc& arc) {
  constexpr float kSlowBelowGev = 0.8F;
  return (may_fly_inward(arc) || !is_negative_outward(model, arc.circle.curvature)) &&
         model.material.mass < kProtonMass &&
         square(model.gev_per_cm) * (1.0F + square(arc.tan_dip)) < square(kSlowBelowGev * arc.circle.curvature);
}

/// The one with the least chi2 of those that were fitted.
HITWEAVE_FN Hypothesis best_fitting(const Workspace& work, const Arc& arc) {
  Hypothesis best = kOutward;
  const auto is_better = [&](Hypothesis other) { return fit_of(work, arc, other).chi2 < fit_of(work, arc, best).chi2; };
  if (may_fly_inward(arc) && is_better(kInward)) best = kInward;
  if (may_be_slow_proton(*work.model, arc) && is_better(kProton)) best = kProton;
  return best;
}

HITWEAVE_FN float chi2_per_ndf(const Workspace& work, const Arc& arc) {
  return fit_of(work, arc, best_fitting(work, arc)).chi2 / to_float(max(fit_of(work, arc, kOutward).ndf, 1));
}

/// The helices that the search has found, each turned to point along the flight. z counts from the middle of the
/// detector.
struct ArcHelices {
  Circles circle;
  Floats z, tan_dip, sigma_curvature, axial_sigma_curvature, mass;
  Floats misfit;  // the variance by which it misses the track
  Ints n_stereo;

  HITWEAVE_FN ArcHelices(const Workspace& work, const PerLane<int>& arcs, Ints hypothesis) {
    const Arc& first = *work.arcs;
    const auto own = [&](const auto& member) { return gather_member(work.arcs, member, arcs.get()); };
    const Floats sign = select(hypothesis == kInward || (hypothesis == kProton &&
                                                         is_negative_outward(*work.model, own(first.circle.curvature))),
                               Floats(-1.0F), Floats(1.0F));
    mass = select(hypothesis == kProton, Floats(kProtonMass), Floats(work.model->material.mass));
    circle = {own(first.circle.x), own(first.circle.y), sign * own(first.circle.cos), sign * own(first.circle.sin),
              sign * own(first.circle.curvature)};
    z = own(first.z) - work.model->z_middle;
    tan_dip = sign * own(first.tan_dip);
    sigma_curvature = own(first.sigma_curvature);
    axial_sigma_curvature = own(first.axial_sigma_curvature);
    constexpr float kWorseAtEnds = 10;  // than in the mean
    misfit = kWorseAtEnds * square(work.model->sigma) * own(first.chi2) / to_float(own(first.n_hits));
    n_stereo = own(first.n_stereo);
  }

  [[nodiscard]] HITWEAVE_FN Floats z_at(Floats path) const { return fused(tan_dip, path, z); }
};

class HitsAlong {
 public:
  struct Hit {
    SkewedWire wire;  // an axial one has no skew
    Floats path, time;
  };

  /// Lanes with fewer hits than others repeat their last.
  HITWEAVE_FN HitsAlong(const Workspace& work, const PerLane<int>& arcs, const ArcHelices& helix) : work_(work) {
    count = gather_member(work.arcs, work.arcs->n_hits, arcs.get());
    most = truncate(largest(to_float(count)));
    for (int lane = 0; lane < kLanes; ++lane) {
      const Arc& arc = work.arcs[arcs[lane]];
      const int* rows = work.entry_rows + work.bunches[arc.bunch].first_entry;
      for (int i = 0; i < most; ++i) {
        const int row = rows[work.arc_hits[arc.first_hit + max(arc.n_hits - 1 - i, 0)].entry];
        word_[i][lane] = word_of(work, arc, row);
      }
    }
    path_[0] = {};
    for (int i = 0; i < most; ++i) {
      // A skewed wire's place along the path depends a little on z, which depends on that place.
      const SkewedWire wire = wire_of(word_[i].get());
      Floats path = path_to(helix.circle, wire.sight_at(helix.circle, clamp(helix.z, -kFarthestZCm, kFarthestZCm)));
      const Mask is_skewed = !(wire.skew.dx_dz == 0.0F && wire.skew.dy_dz == 0.0F);
      for (int round = 0; round < 2 && any(is_skewed); ++round)
        path = path_to(helix.circle, wire.sight_at(helix.circle, clamp(helix.z_at(path), -kFarthestZCm, kFarthestZCm)));
      path_[i].set(path);
    }
    sort();
  }

  [[nodiscard]] HITWEAVE_FN Hit at(int i) const {
    const Ints word = word_[i].get();
    return {wire_of(word), path_[i].get(), to_float(word >> kSlotBits) * kNsPerTick};
  }

  [[nodiscard]] HITWEAVE_FN int word(int i, int lane) const { return word_[i][lane]; }

  /// A row's drift time in ticks, above its slot.
  HITWEAVE_FN static int word_of(const Workspace& work, const Arc& arc, int row) {
    const auto fine_ticks = static_cast<int>(work.tick[row] * kFinePerTick - arc.drift_zero);
    return fine_ticks / kFinePerTick * kMaxSlots + work.slot[row];
  }

  Ints count;
  int most;

 private:
  static constexpr int kRoom = kMaxAxialHits + kMaxStereoHits;

  [[nodiscard]] HITWEAVE_FN SkewedWire wire_of(Ints word) const {
    const Ints slot = word & kVoidSlot;
    const auto [dx_dz, dy_dz, z_low, z_high] = gather_quartets(work_.skews, slot);
    return {{gather_member(work_.wires, work_.wires->x, slot), gather_member(work_.wires, work_.wires->y, slot)},
            {dx_dz, dy_dz, z_low, z_high}};
  }

  /// From the longest path down. The hits come layer by layer, so that with the last one first they are nearly in
  /// order.
  HITWEAVE_FN void sort() {
    for (int i = 1; i < most; ++i) {
      const Floats path = select(count > i, path_[i].get(), path_[i - 1].get());
      const Ints word = select(count > i, word_[i].get(), word_[i - 1].get());
      // In each lane the new hit sinks as far as it has to.
      Mask sinks = true;
      for (int place = i; place > 0 && any(sinks); --place) {
        const Mask goes_on = sinks && path_[place - 1].get() < path;
        path_[place].set(select(goes_on, path_[place - 1].get(), select(sinks, path, path_[place].get())));
        word_[place].set(select(goes_on, word_[place - 1].get(), select(sinks, word, word_[place].get())));
        sinks = goes_on;
      }
      path_[0].set(select(sinks, path, path_[0].get()));
      word_[0].set(select(sinks, word, word_[0].get()));
    }
  }

  const Workspace& work_;
  PerLane<int> word_[kRoom];
  PerLane<float> path_[kRoom];
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
