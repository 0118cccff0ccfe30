#pragma once

// The search that LineZOX, LineZOY, Circle and Extend share. A road is the strip of one
// view around a guessed track. Relative to that guess the true track is a straight line, and a hit
// says that the line passes through v - r or v + r at t. In a stereo view, v is a distance in y.

#include <cstdint>

#include "detectors/ft/kernels/dipole.hpp"
#include "detectors/ft/kernels/event.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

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
template <class Hits, class Memory>
class Road {
 public:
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
    hit_ends_ = ends_of(team, size_, [&](int first) { return memory.layers_from(first); });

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
        const Anchor from = memory_.anchors(first, second - first, pair.column);
        Floats slope = 0.0F;
        if (!alone) {
          const Anchor to = memory_.anchors(second, n_second, pair.row);
          slope = (to.v - from.v) / (to.t - from.t);
        }
        return refit(from.v - slope * from.t, slope);
      });
      if (found.score > best.score) best = found;
    }
    return {best.score, best.value[0], best.value[1], hit_sigma_ / sqrt(max(best.value[2], 1.0F))};
  }

  /// Writes each layer's link to a hit on the line. Those hits count as claimed in this road from then on.
  template <class Team>
  HITWEAVE_FN Taken take_hits(const Team& team, const Line& line, std::int16_t* links) const {
    team.for_each(kViewLayers, [&](int layer) { memory_.links[layer] = ~0U; });
    const std::uint32_t free = team.sum((size_ + kLanes - 1) / kLanes, [&](int set) {
      const int first = set * kLanes;
      const RoadHit<Floats> hit = memory_.from(first);
      const Floats from_wire = line.position + line.slope * hit.t - hit.v;
      const Mask on_line = count_from(first) < size_ && abs(abs(from_wire) - hit.r) < tolerance_;
      memory_.set_weights_from(first, select(on_line, min(hit.weight, Floats(kClaimed)), hit.weight));
      const Ints layer = memory_.layers_from(first) & (kViewLayers - 1);
      PerLane<int> layers;
      PerLane<int> links;
      layers.set(layer);
      links.set(memory_.numbers_from(first) * 2 +
                select(from_wire * look_up(layers_.gain, kViewLayers, layer) > 0.0F, Ints(1), Ints(0)));
      for_each_lane(
          on_line, [&](int lane) { atomic_min(memory_.links[layers[lane]], static_cast<std::uint32_t>(links[lane])); });
      return count_true(on_line && hit.weight > kClaimed);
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
  template <class Team, class LayersFrom>
  HITWEAVE_FN static std::uint32_t ends_of(const Team& team, int count, LayersFrom layers_from) {
    return team.sum((count + kLanes - 1) / kLanes, [&](int set) {
      const Ints own = select(count_from(set * kLanes) < count, layers_from(set * kLanes), Ints(kViewLayers));
      std::uint32_t ends = 0;
      for (int i = 0; i < kDoubleLayers; ++i) ends |= static_cast<std::uint32_t>(count_true(own < 2 * i + 2)) << 8 * i;
      return ends;
    });
  }
  HITWEAVE_FN static int start_of(std::uint32_t ends, int double_layer) {
    return static_cast<int>(std::uint64_t{ends} << 8 >> (8 * double_layer) & 0xFF);
  }
  [[nodiscard]] HITWEAVE_FN int double_layer_of(int hit) const { return memory_.layer_at(hit) >> 1; }

  /// How far `at` is from the nearer of the two places that a hit allows.
  HITWEAVE_FN static Floats miss(const RoadHit<float>& hit, Floats at) {
    const Floats from_wire = at - hit.v;
    return from_wire - copy_sign(Floats(hit.r), from_wire);
  }

  /// An anchor is a place where the line may touch a free hit. Two hits of a double layer that agree
  /// resolve left and right, and make one anchor; a hit on its own makes two.
  /// Returns the anchors' `ends_of`.
  template <class Team>
  [[nodiscard]] HITWEAVE_FN std::uint32_t find_anchors(const Team& team, bool takes_single_hits) const {
    const int count = team.pack(2 * size_, Memory::kAnchorRoom, [&](Ints places, auto keep) {
      const RoadHit<Floats> own = memory_.of_places(places);
      const Ints layer = memory_.layers_of_places(places);
      const Ints mate_layer = layer + 1 - 2 * (layer & 1);
      const Floats r = own.r * side_of_place(places);
      const Floats here = own.v + r;
      const Floats opposite = own.v - r;
      Floats off_here = tolerance_;
      Floats off_opposite = tolerance_;
      const int first = first_lane(places) >> 1;
      const int last = min(first + (kLanes - 1) / 2, size_ - 1);
      const int end = start_of(hit_ends_, double_layer_of(last) + 1);
      for (int i = start_of(hit_ends_, double_layer_of(first)); i < end; ++i) {
        const RoadHit<float> other = memory_.at(i);
        const Mask mate = mate_layer == memory_.layer_at(i) && Floats(other.weight) > kClaimed;
        off_here = select(mate, min(off_here, abs(abs(here - other.v) - other.r)), off_here);
        off_opposite = select(mate, min(off_opposite, abs(abs(opposite - other.v) - other.r)), off_opposite);
      }
      const Mask resolved = off_here < tolerance_ && (layer & 1) == 0;
      const Mask on_its_own = Mask(takes_single_hits) && min(off_here, off_opposite) >= tolerance_;
      memory_.put_anchors(keep(own.weight > kClaimed && (resolved || on_its_own)), places, {own.t, here}, layer);
    });
    return ends_of(team, hits_.within_road_room(team, count),
                   [&](int first) { return memory_.anchor_layers_from(first); });
  }

  [[nodiscard]] HITWEAVE_FN Floats prior_cost(Floats position, Floats slope) const {
    return square(position * (1.0F / prior_.position_reach)) +
           square((slope - prior_.slope_per_position * position) * (1.0F / prior_.slope_reach));
  }

  /// One least-squares step on the hits near a line. Returns its score, its position, its slope, and the hits' sum of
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
      const RoadHit<float> hit = memory_.at(i);
      const float t = hit.t;
      const Floats off = miss(hit, fused(slope, t, position));
      const Floats near = select(abs(off) < kLooser * tolerance_, Floats(hit.weight), Floats(0.0F));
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
HITWEAVE_FN Floats count_wires(const EventHits& hits, const int* first_hit, int double_layer, Floats per_width,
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
