#pragma once

// The search that LineZOX, LineZOY, CircleZOX, CircleZOY and Extend share. A road is the strip of one
// view around a guessed track. Relative to that guess the true track is a straight line, and a hit
// says that the line passes through v - r or v + r at t. In a stereo view, v is a distance in y.

#include <cstdint>

#include "detectors/ft/kernels/dipole.hpp"
#include "detectors/ft/kernels/event.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

using RoadMemory = Event::Memory;

/// Where the line is expected, and how far off it may be before that costs a whole hit.
struct Prior {
  float position_reach, slope_reach;
  float slope_per_position;
};

struct Line {
  float score;  // about 1 for each free hit on it; 0 if there is no line
  float position, slope;
  float slope_error;
};

/// Layers with a hit on a line, and how many of those hits were free.
struct Taken {
  int layers, free;
};

/// What a line may be drawn through.
enum class Anchors : std::uint8_t {
  doublets,  // only pairs of hits that agree in a double layer
  any_two,   // also hits on their own
  even_one,  // also one anchor with the guess's slope, if there is nothing better
};

/// `Hits` are an event's, or those of a stream around a t0. Their `collect` fills the road's memory, layer by layer.
template <class Hits>
class Road {
 public:
  static constexpr int kRoadRoom = Hits::kRoadRoom;
  using Memory = typename Hits::Memory;

  template <class Team>
  HITWEAVE_FN Road(const Team& team, Memory& memory, const Hits& hits, int station, int view, const Guess& guess,
                   const Prior& prior)
      : hits_(hits), memory_(memory), layers_(hits.model.views[2 * station + view]), prior_(prior) {
    const WithinStation way(hits.work, station, guess);
    team.for_lanes(kViewLayers, [&](Ints layers, Mask /*live*/) {
      const int at = first_lane(layers);
      Floats stretch;
      const ForwardTrack<Floats> track = way.at(load(layers_.dz + at), load(layers_.kick + at), stretch);
      const Floats tilt = load(layers_.tilt + at);
      store(memory.u + at, track.x - tilt * track.y);
      store(memory.secant + at, secant(track, stretch, tilt));
    });
    size_ = hits.collect(team, memory, station, view, prior.position_reach);
    hit_ends_ = ends_of(team, memory_.layer, size_);

    // Steep tracks are measured less well along x, and in a dipole they are the slow ones.
    const float scale = abs(layers_.gain[0]) * (1.0F + square(guess.tx));
    tolerance_ = hits.model.cuts.line_tolerance * scale;
    hit_sigma_ = hits.model.hit_sigma * scale;
  }

  /// The best line through anchors, after a refit.
  template <class Team>
  [[nodiscard]] HITWEAVE_FN Line best_line(const Team& team, Anchors anchors) const {
    const std::uint32_t ends = find_anchors(team, anchors != Anchors::doublets);
    const auto start_of = [&](int double_layer) { return Road::start_of(ends, double_layer); };
    // Anchors from the two chambers; then from within each, and alone, where that could still win.
    Best<3> best{0.0F, -1, {}};
    constexpr float kBeatsOneChamber = 3.5F;  // in hits
    constexpr float kBeatsOneAnchor = 1.5F;
    constexpr int kAcross = 0, kInFirst = 1, kInSecond = 2, kAlone = 3;
    constexpr int kPerChamber = kDoubleLayers / 2;
    for (int attempt = kAcross; attempt <= (anchors == Anchors::even_one ? kAlone : kInSecond); ++attempt) {
      const bool alone = attempt == kAlone;
      if (best.score > (alone ? kBeatsOneAnchor : kBeatsOneChamber)) break;
      const int begins = attempt == kInSecond ? kPerChamber : 0;
      const int first = start_of(begins);
      const int second = start_of(alone ? kDoubleLayers : (attempt == kAcross ? kPerChamber : begins + 1));
      const int n_second = alone ? 1 : start_of(attempt == kInFirst ? kPerChamber : kDoubleLayers) - second;
      if (second == first || n_second == 0) continue;
      const Best<3> found = team.template best_of<3>((second - first) * n_second, [&](Ints index) {
        const GridIndex pair(index, second - first);
        const Floats t = look_up(memory_.anchor_t + first, second - first, pair.column);
        const Floats v = look_up(memory_.anchor_v + first, second - first, pair.column);
        const Floats slope = alone ? Floats(0.0F)
                                   : (look_up(memory_.anchor_v + second, n_second, pair.row) - v) /
                                         (look_up(memory_.anchor_t + second, n_second, pair.row) - t);
        return refit(v - slope * t, slope);
      });
      if (found.score > best.score) best = found;
    }
    return {best.score, best.value[0], best.value[1], hit_sigma_ / sqrt(max(best.value[2], 1.0F))};
  }

  /// Writes each layer's link to a hit on the line. Those hits count as claimed in this road from then on.
  template <class Team>
  HITWEAVE_FN Taken take_hits(const Team& team, const Line& line, std::int16_t* links) const {
    team.for_each(kViewLayers, [&](int layer) { memory_.links[layer] = ~0U; });
    const std::uint32_t free = team.sum(size_, [&](int i) {
      const float at = line.position + line.slope * memory_.t[i];
      const int layer = truncate(memory_.layer[i]);
      const bool on_line = abs(miss(i, at)) < tolerance_;
      const int link = 2 * memory_.hit[i] + ((at - memory_.v[i]) * layers_.gain[layer] > 0.0F ? 1 : 0);
      const float weight = memory_.weight[i];
      atomic_min(memory_.links[layer], static_cast<std::uint32_t>(link) | (on_line ? 0U : ~0U));
      memory_.weight[i] = min(weight, on_line ? kClaimed : 1.0F);
      return static_cast<int>(on_line) & static_cast<int>(weight > kClaimed);
    });
    const std::uint32_t layers = team.sum(kViewLayers, [&](int layer) {
      links[layer] = static_cast<std::int16_t>(memory_.links[layer]);
      return memory_.links[layer] != ~0U;
    });
    return {static_cast<int>(layers), static_cast<int>(free)};
  }

  [[nodiscard]] HITWEAVE_FN int size() const { return size_; }

 private:
  /// Where each double layer ends in a list that is sorted by layer, a byte each.
  template <class Team>
  HITWEAVE_FN static std::uint32_t ends_of(const Team& team, const float* layers, int count) {
    return team.sum(count, [&](int i) { return 0x01010101U << (8 * (truncate(layers[i]) >> 1)); });
  }
  HITWEAVE_FN static int start_of(std::uint32_t ends, int double_layer) {
    return static_cast<int>(std::uint64_t{ends} << 8 >> (8 * double_layer) & 0xFF);
  }
  [[nodiscard]] HITWEAVE_FN int double_layer_of(int hit) const { return truncate(memory_.layer[hit]) >> 1; }

  /// How far `at` is from the nearer of the two places that hit `i` allows.
  template <class F>
  [[nodiscard]] HITWEAVE_FN F miss(int i, F at) const {
    const F from_wire = at - memory_.v[i];
    return from_wire - copy_sign(F(memory_.r[i]), from_wire);
  }

  /// An anchor is a place where the line may touch a free hit. Two hits of a double layer that agree
  /// resolve left and right, and make one anchor; a hit on its own makes two.
  /// Returns the anchors' `ends_of`.
  template <class Team>
  [[nodiscard]] HITWEAVE_FN std::uint32_t find_anchors(const Team& team, bool takes_single_hits) const {
    const int count = team.pack(2 * size_, kRoadRoom, [&](Ints index, auto keep) {
      // Lanes hold a run of hits, so a short stretch of each column serves them all.
      const int first = first_lane(index) >> 1;
      const auto own = [&](const float* column) { return look_up(column + first, kLanes, (index >> 1) - first); };
      const Floats layer = own(memory_.layer);
      const Floats in_second_layer = to_float(truncate(layer) & 1);
      const Floats mate_layer = layer + 1.0F - 2.0F * in_second_layer;
      const Floats r = own(memory_.r) * to_float((index & 1) * 2 - 1);
      const Floats here = own(memory_.v) + r;
      const Floats opposite = own(memory_.v) - r;
      Floats off_here = tolerance_;
      Floats off_opposite = tolerance_;
      const int last = min(first + (kLanes - 1) / 2, size_ - 1);
      const int end = start_of(hit_ends_, double_layer_of(last) + 1);
      for (int i = start_of(hit_ends_, double_layer_of(first)); i < end; ++i) {
        const Mask mate = mate_layer == memory_.layer[i] && Floats(memory_.weight[i]) > kClaimed;
        off_here = select(mate, min(off_here, abs(abs(here - memory_.v[i]) - memory_.r[i])), off_here);
        off_opposite = select(mate, min(off_opposite, abs(abs(opposite - memory_.v[i]) - memory_.r[i])), off_opposite);
      }
      const Mask resolved = off_here < tolerance_ && in_second_layer < 0.5F;
      const Mask on_its_own = Mask(takes_single_hits) && min(off_here, off_opposite) >= tolerance_;
      const Packer append = keep(own(memory_.weight) > kClaimed && (resolved || on_its_own));
      append(memory_.anchor_t, own(memory_.t));
      append(memory_.anchor_v, here);
      append(memory_.anchor_layer, layer);
    });
    return ends_of(team, memory_.anchor_layer, hits_.within_road_room(team, count));
  }

  [[nodiscard]] HITWEAVE_FN Floats prior_cost(Floats position, Floats slope) const {
    return square(position * (1.0F / prior_.position_reach)) +
           square((slope - prior_.slope_per_position * position) * (1.0F / prior_.slope_reach));
  }

  /// One least-squares step on the hits near a line. Bids its position, its slope, and the hits' sum of
  /// squares in t about their mean.
  [[nodiscard]] HITWEAVE_FN Bid<3> refit(Floats position, Floats slope) const {
    constexpr float kHopelessCost = 3.0F;  // in hits; no line makes up for more
    const Mask plausible = prior_cost(position, slope) < kHopelessCost;
    if (!any(plausible)) return {0.0F, {0.0F, 0.0F, 0.0F}};

    constexpr float kLooser = 1.3F;   // tolerances, as the line is not fitted yet
    constexpr float kDamping = 1.0F;  // cm^2: holds the slope where only one double layer has hits
    constexpr float kNoHits = 1e-3F;  // keeps the mean finite
    Floats n = kNoHits;
    Floats sum_t = 0.0F;
    Floats sum_tt = kDamping;
    Floats sum_off = 0.0F;
    Floats sum_t_off = 0.0F;
    Floats sum_off_off = 0.0F;
    for (int i = 0; i < size_; ++i) {
      const float t = memory_.t[i];
      const Floats off = miss(i, fused(slope, t, position));
      const Floats near = select(abs(off) < kLooser * tolerance_, Floats(memory_.weight[i]), Floats(0.0F));
      const Floats near_t = near * t;
      const Floats near_off = near * off;
      n += near;
      sum_t += near_t;
      add_product(sum_tt, near_t, t);
      sum_off += near_off;
      add_product(sum_t_off, near_off, t);
      add_product(sum_off_off, near_off, off);
    }
    const Floats per_hit = 1.0F / n;
    const Floats mean_t = sum_t * per_hit;
    const Floats spread = max(sum_tt - mean_t * sum_t, Floats(kDamping));
    const Floats slope_off = (sum_t_off - mean_t * sum_off) / spread;
    const Floats position_off = sum_off * per_hit - slope_off * mean_t;
    const Floats squares = sum_off_off - position_off * sum_off - slope_off * sum_t_off;
    position -= position_off;
    slope -= slope_off;
    const Floats score = n - squares * (1.0F / square(tolerance_)) - prior_cost(position, slope);
    return {select(plausible, score, Floats(0.0F)), {position, slope, spread}};
  }

  const Hits& hits_;
  Memory& memory_;
  const View& layers_;
  Prior prior_;
  int size_ = 0;
  std::uint32_t hit_ends_ = 0;
  float tolerance_ = 0.0F;
  float hit_sigma_ = 0.0F;
};

/// The guess, moved onto a line that was found in one of its views.
HITWEAVE_FN Guess moved(Guess guess, int view, const Line& line) {
  if (view == kAxial) {
    guess.x += line.position;
    guess.tx += line.slope;
  } else {
    guess.y += line.position;
    guess.ty += line.slope;
  }
  return guess;
}

/// Half the width of a road that is laid from wire to wire, in straw radii: both ends and each wire can be one off.
inline constexpr float kWireRoad = 2.4F;

/// A coarse count of a double layer's hits that ignores drift radii: up to 2 for wires near `x_at(hit)`.
/// `first_hit` has the starts of a view's layers.
template <class Path>
HITWEAVE_FN Floats count_wires(const SortedHits& hits, const int* first_hit, int double_layer, Floats per_width,
                               Path x_at) {
  Floats votes = 0.0F;
  const int end = first_hit[2 * double_layer + 2];
  for (int i = first_hit[2 * double_layer]; i < end; ++i) {
    const Floats off = (x_at(i) - hits.u[i]) * per_width;
    votes += max(less_product(hits.weight[i], off, off), Floats(0.0F));
  }
  return min(votes, Floats(2.0F));
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
