#pragma once

// From a circle to a helix. A skewed wire meets the circle at one z, and its drift radius moves that up or down.
// Two neighbours in a double layer agree on one of their four combinations: that is a skewlet.

#include "detectors/stt/kernels/fit.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// z, from the middle of the detector, against the path from the circle's point.
struct Climbs {
  Floats z, tan_dip;
  Mask found;

  [[nodiscard]] HITWEAVE_FN Floats at(Floats path) const { return fused(tan_dip, path, z); }
};

class SkewletFinder {
 public:
  HITWEAVE_FN SkewletFinder(const Fitter& fitter, StereoHits& hits, const Tracks& tracks, Scratch& scratch)
      : z_(scratch.first), slope_(scratch.second), reach_(scratch.third) {
    constexpr float kLeastSlope = 0.008F;  // cm across for each cm of z; a track along the wire tells no z
    for (int i = 0; i < hits.most; ++i) {
      const SkewedWire own = hits.skewed_wire(i);
      Floats z = 0.5F * (own.skew.z_low + own.skew.z_high);
      Floats slope = 0.0F;
      for (int round = 0; round < 2; ++round) {
        const Sight<Floats> wire = own.sight_at(tracks.circle, z);
        slope = own.slope_at(tracks.circle, wire);
        slope = copy_sign(max(abs(slope), kLeastSlope), slope);
        z = clamp(z - wire.distance / slope, -kFarthestZCm, kFarthestZCm);
      }
      hits.path[i].set(path_to(tracks.circle, own.sight_at(tracks.circle, z)));
      z_[i].set(z);
      slope_[i].set(abs(slope));
      reach_[i].set(drift_at(fitter.curve, hits.time(i) - tracks.t0).radius / abs(slope));
    }
  }

  /// The best of some lines through two skewlets, or through one and the target.
  [[nodiscard]] HITWEAVE_FN Climbs best_climb(const Workspace& work, const StereoHits& hits, Mask live,
                                              const Approach<Floats>& perigee, Mask on_beam, Floats gate) const {
    constexpr float kLeastScore = 1.5F;    // in hits
    constexpr float kTargetBonus = 0.8F;   // in hits, for a circle through the beam
    constexpr float kBonusOffBeam = 0.3F;  // as the circle may be wrong
    Lines lines;
    lines.clear();
    for_each_lane(live, [&](int lane) {
      const float path_of_target = lane_of(perigee.path, lane);
      draw_lines(lane, hits, pair_up(work, hits, lane, path_of_target, lane_of(gate, lane)),
                 {path_of_target, work.model->beam.z - work.model->z_middle}, lines);
    });
    const Floats inverse_gate = 1.0F / gate;
    Floats best = kLeastScore;
    Climbs best_climb{0.0F, 0.0F, false};
    for (int line = 0; line < lines.most; ++line) {
      const Climbs climb{lines.z[line].get(), lines.tan_dip[line].get(), true};
      Floats score =
          select(lines.through_target.get() > line, select(on_beam, Floats(kTargetBonus), kBonusOffBeam), 0.0F);
      for (int i = 0; i < hits.most; ++i) {
        const Floats miss = abs(climb.at(hits.path[i].get()) - z_[i].get()) - reach_[i].get();
        score += closeness(miss * slope_[i].get(), inverse_gate);
      }
      const Mask better = lines.count.get() > line && score > best;
      best = select(better, score, best);
      best_climb = {select(better, climb.z, best_climb.z), select(better, climb.tan_dip, best_climb.tan_dip),
                    better || best_climb.found};
    }
    return best_climb;
  }

 private:
  static constexpr int kMaxSkewlets = 12;
  static constexpr int kMaxLines = 14;
  static constexpr int kMaxThroughTarget = 4;

  struct Point {
    float path, z;
  };
  struct Skewlets {
    Point point[kMaxSkewlets];
    int count;
  };
  struct Lines {
    PerLane<float> z[kMaxLines], tan_dip[kMaxLines];
    PerLane<int> count, through_target;  // those come first
    int most;

    HITWEAVE_FN void clear() {
      for (int line = 0; kLanes > 1 && line < kMaxLines; ++line) z[line] = tan_dip[line] = {};
      count = through_target = {};
      most = 0;
    }
  };

  /// The pairs that are furthest apart come first, as they give the most precise lines.
  HITWEAVE_FN void draw_lines(int lane, const StereoHits& hits, const Skewlets& skewlets, Point target,
                              Lines& lines) const {
    constexpr float kSteepest = 12.0F;     // pz over pT; a steeper track misses the straws
    constexpr float kLeastApartCm = 1.2F;  // more than one double layer
    int count = 0;
    const auto draw = [&](Point a, Point b) {
      const float apart = b.path - a.path;
      if (abs(apart) < kLeastApartCm || abs(b.z - a.z) > kSteepest * abs(apart)) return;
      const float tan_dip = (b.z - a.z) / apart;
      lines.tan_dip[count][lane] = tan_dip;
      lines.z[count++][lane] = a.z - tan_dip * a.path;
    };
    const int tried = min(skewlets.count, kMaxThroughTarget);
    for (int turn = 0; turn < tried; ++turn)
      draw(target, skewlets.point[tried < kMaxThroughTarget ? turn : turn * skewlets.count / kMaxThroughTarget]);
    // A track that ends among the skewed layers may have too few skewlets, and then both sides of single hits are
    // tried.
    for (int i = 0; i < hits.count[lane] && count + 2 <= kMaxThroughTarget; ++i) {
      draw(target, {hits.path[i][lane], z_[i][lane] - reach_[i][lane]});
      draw(target, {hits.path[i][lane], z_[i][lane] + reach_[i][lane]});
    }
    lines.through_target[lane] = count;
    for (int apart = skewlets.count - 1; apart > 0 && count < kMaxLines; --apart) {
      for (int i = 0; i + apart < skewlets.count && count < kMaxLines; ++i)
        draw(skewlets.point[i], skewlets.point[i + apart]);
    }
    lines.count[lane] = count;
    lines.most = max(lines.most, count);
  }

  [[nodiscard]] HITWEAVE_FN Skewlets pair_up(const Workspace& work, const StereoHits& hits, int lane,
                                             float path_of_target, float gate) const {
    constexpr float kLeastPathCm = 20;  // from the target to the skewed layers
    constexpr float kNowhereCm = 1e3F;
    constexpr float kBeyondStrawCm = 5;  // the error of a skewlet's z
    constexpr int kMostTried = 5;        // partners of a hit, which bounds the work
    Skewlets skewlets;
    skewlets.count = 0;
    int layer = -2;
    int layer_begins = 0;
    int partners_begin = 0;
    for (int b = 0; b < hits.count[lane] && skewlets.count < kMaxSkewlets; ++b) {
      // The hits come layer by layer, and a double layer's second has an odd place among the skewed ones.
      const int before = layer;
      layer = work.tubes[hits.slot(b, lane)].layer;
      partners_begin = layer == before ? partners_begin : (layer == before + 1 ? layer_begins : b);
      layer_begins = layer == before ? layer_begins : b;
      if (((layer - work.model->inner_rows.end) & 1) == 0) continue;
      const Point own{hits.path[b][lane], z_[b][lane]};
      const float tan_dip =
          (own.z + work.model->z_middle - work.model->beam.z) / max(abs(own.path - path_of_target), kLeastPathCm);
      float least = 2.0F * gate / slope_[b][lane];
      Point best{0.0F, kNowhereCm};
      for (int a = partners_begin; a < min(layer_begins, partners_begin + kMostTried); ++a) {
        const float apart = own.path - hits.path[a][lane];
        const float gap = own.z - z_[a][lane] - apart * tan_dip;
        // The track passes the hit with the larger radius on the side that faces the other wire. The other hit takes
        // whichever side fits the remaining distance.
        const float larger = max(reach_[a][lane], reach_[b][lane]);
        const float left = gap - copy_sign(larger, gap);
        const float difference = left - copy_sign(min(reach_[a][lane], reach_[b][lane]), left);
        const float lean = copy_sign(reach_[b][lane], reach_[b][lane] == larger ? gap : left);
        const bool is_better = abs(difference) < least;
        least = is_better ? abs(difference) : least;
        best = {is_better ? own.path - 0.5F * apart : best.path,
                is_better ? own.z - lean - 0.5F * (difference + apart * tan_dip) : best.z};
      }
      skewlets.point[skewlets.count] = best;
      const Skew& skew = work.skews[hits.slot(b, lane)];
      skewlets.count += static_cast<int>(best.z > skew.z_low - kBeyondStrawCm) &
                        static_cast<int>(best.z < skew.z_high + kBeyondStrawCm);
    }
    return skewlets;
  }

  // For each hit: where its wire meets the circle, how fast it leaves it with z, and its drift radius as a length in z.
  PerLane<float>*z_, *slope_, *reach_;
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
