#pragma once

// From a circle to a helix. A skewed wire meets the circle at one z, and its drift radius moves that up or down.
// Two neighbours in a double layer agree on one of their four combinations: that is a skewlet.

#include "compute/kernel.hpp"
#include "stt/kernels/fit.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

struct StereoHits : RoadHits<kMaxStereoHits> {
  PerLane<float> dx_dz[kMaxStereoHits], dy_dz[kMaxStereoHits], z_low[kMaxStereoHits], z_high[kMaxStereoHits];
  PerLane<int> layer[kMaxStereoHits];
  PerLane<float> path[kMaxStereoHits];  // where the track passes it, as far as that is known

  HITWEAVE_FN void collect(int lane, const Surroundings& around, const Road& road) {
    const int before = most;
    RoadHits::collect(lane, around, road);
    for (int i = before; kLanes > 1 && i < most; ++i) {
      dx_dz[i] = dy_dz[i] = z_low[i] = z_high[i] = {};
    }
    for (int i = 0; i < count[lane]; ++i) {
      const int slot = around.slots[entry[i][lane]];
      const Skew skew = around.work.skews[slot];
      dx_dz[i][lane] = skew.dx_dz;
      dy_dz[i][lane] = skew.dy_dz;
      z_low[i][lane] = skew.z_low;
      z_high[i][lane] = skew.z_high;
      layer[i][lane] = around.work.straws[slot].layer;
    }
  }

  /// A wire where it crosses z, which counts from the middle of the detector.
  [[nodiscard]] HITWEAVE_FN Sight<Floats> sight_at(int i, const Circles& circle, Floats z) const {
    return sight(circle, x[i].get() + z * dx_dz[i].get(), y[i].get() + z * dy_dz[i].get());
  }

  /// How its distance from the circle changes with z there.
  [[nodiscard]] HITWEAVE_FN Floats slope_at(int i, const Circles& circle, const Sight<Floats>& wire) const {
    const Floats ahead = dx_dz[i].get() * circle.cos + dy_dz[i].get() * circle.sin;
    const Floats left = dy_dz[i].get() * circle.cos - dx_dz[i].get() * circle.sin;
    return left * wire.per_shift - ahead * circle.curvature * wire.ahead;
  }

  [[nodiscard]] HITWEAVE_FN Mask reaches(int i, Floats z) const {
    constexpr float kLeewayCm = 4.0F;
    return z > z_low[i].get() - kLeewayCm && z < z_high[i].get() + kLeewayCm;
  }
};

/// z, from the middle of the detector, against the path from the circle's point.
struct Climbs {
  Floats z, tan_dip;
  Mask found;

  [[nodiscard]] HITWEAVE_FN Floats at(Floats path) const { return z + tan_dip * path; }
};

class SkewletFinder {
 public:
  HITWEAVE_FN SkewletFinder(const Model& model, const Fitter& fitter, StereoHits& hits, const Tracks& tracks)
      : model_(model), hits_(hits) {
    constexpr float kLeastSlope = 0.008F;
    for (int i = 0; i < hits.most; ++i) {
      Floats z = 0.5F * (hits.z_low[i].get() + hits.z_high[i].get());
      Floats slope = 0.0F;
      for (int round = 0; round < 2; ++round) {
        const Sight<Floats> wire = hits.sight_at(i, tracks.circle, z);
        slope = hits.slope_at(i, tracks.circle, wire);
        slope = copy_sign(max(abs(slope), kLeastSlope), slope);
        z = clamp(z - wire.distance / slope, -150.0F, 150.0F);
      }
      hits.path[i].set(path_to(tracks.circle, hits.sight_at(i, tracks.circle, z)));
      z_[i].set(z);
      slope_[i].set(abs(slope));
      radius_[i].set(drift_at(fitter.curve, hits.time[i].get() - tracks.t0).radius);
    }
  }

  /// The best line through two skewlets, or through one and the target.
  [[nodiscard]] HITWEAVE_FN Climbs best_climb(Mask live, const Approach<Floats>& perigee, Floats gate) {
    constexpr float kSteepest = 12.0F;
    constexpr float kLeastScore = 1.5F;
    constexpr float kTargetBonus = 0.5F;
    count_.set(Ints(0));
    for_each_lane(live, [&](int lane) { pair_up(lane, lane_of(perigee.path, lane), lane_of(gate, lane)); });
    const Floats inverse_gate = 1.0F / gate;
    Floats best = kLeastScore;
    Climbs best_climb{0.0F, 0.0F, false};
    const auto consider = [&](int first, Floats path, Floats z, Mask is_valid, Floats bonus) {
      const Floats apart = skewlet_path_[first].get() - path;
      is_valid = is_valid && abs(apart) > 1.2F;
      const Floats tan_dip = (skewlet_z_[first].get() - z) / select(is_valid, apart, 1.0F);
      is_valid = is_valid && abs(tan_dip) < kSteepest;
      if (!any(is_valid)) return;
      const Climbs climb{z - tan_dip * path, tan_dip, true};
      Floats score = bonus;
      for (int i = 0; i < hits_.most; ++i) {
        const Floats distance = abs(climb.at(hits_.path[i].get()) - z_[i].get()) * slope_[i].get();
        score += closeness(distance - radius_[i].get(), inverse_gate);
      }
      const Mask better = is_valid && score > best;
      best = select(better, score, best);
      best_climb = {select(better, climb.z, best_climb.z), select(better, tan_dip, best_climb.tan_dip),
                    better || best_climb.found};
    };
    for (int first = 0; first < most_; ++first) {
      const Mask exists = count_.get() > first;
      consider(first, perigee.path, -model_.z_middle, exists, kTargetBonus);
      for (int second = 0; second < first; ++second)
        consider(first, skewlet_path_[second].get(), skewlet_z_[second].get(), exists, 0.0F);
    }
    return best_climb;
  }

 private:
  static constexpr int kMaxSkewlets = 12;

  HITWEAVE_FN void pair_up(int lane, float path_of_target, float gate) {
    int found = 0;
    for (int b = 1; b < hits_.count[lane] && found < kMaxSkewlets; ++b) {
      // The hits come layer by layer, and a double layer's second has an odd place among the skewed ones.
      const int layer = hits_.layer[b][lane];
      if (((layer - model_.inner_rows.end) & 1) == 0) continue;
      const float reach_b = radius_[b][lane] / slope_[b][lane];
      float least = 2.0F * gate / slope_[b][lane];
      float z = 1e3F;
      float path = 0.0F;
      for (int a = b - 1; a >= 0 && hits_.layer[a][lane] >= layer - 1 && hits_.layer[a][lane] <= layer; --a) {
        if (hits_.layer[a][lane] == layer) continue;
        const float reach_a = radius_[a][lane] / slope_[a][lane];
        const float apart = hits_.path[b][lane] - hits_.path[a][lane];
        const float rise =
            apart * (z_[b][lane] + model_.z_middle) / max(abs(hits_.path[b][lane] - path_of_target), 20.0F);
        for (int sides = 0; sides < 4; ++sides) {
          const float z_a = z_[a][lane] + (sides % 2 == 0 ? reach_a : -reach_a);
          const float z_b = z_[b][lane] + (sides < 2 ? reach_b : -reach_b);
          const float difference = abs(z_b - z_a - rise);
          if (difference >= least) continue;
          least = difference;
          z = 0.5F * (z_a + z_b);
          path = hits_.path[a][lane] + 0.5F * apart;
        }
      }
      if (z < hits_.z_low[b][lane] - 5.0F || z > hits_.z_high[b][lane] + 5.0F) continue;
      if (found == most_) {
        skewlet_path_[most_].set(Floats(0.0F));
        skewlet_z_[most_++].set(Floats(0.0F));
      }
      skewlet_path_[found][lane] = path;
      skewlet_z_[found++][lane] = z;
    }
    count_[lane] = found;
  }

  const Model& model_;
  const StereoHits& hits_;

  // For each hit: where its wire meets the circle, and how fast it leaves it with z.
  PerLane<float> z_[kMaxStereoHits], slope_[kMaxStereoHits], radius_[kMaxStereoHits];

  PerLane<float> skewlet_path_[kMaxSkewlets], skewlet_z_[kMaxSkewlets];
  PerLane<int> count_;
  int most_ = 0;
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
