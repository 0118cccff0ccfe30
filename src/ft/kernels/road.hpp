#pragma once

// The search that LineZOX, LineZOY, CircleZOX, CircleZOY and Extend share. A road is the strip of one
// view around a guessed track. Relative to that guess the true track is a straight line, and a hit
// says that the line passes through v - r or v + r at t. In a stereo view, v is a distance in y.

#include <cstdint>

#include "compute/kernel.hpp"
#include "ft/kernels/dipole.hpp"
#include "ft/kernels/event.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kRoadRoom = 128;

struct alignas(16) RoadPoint {
  float t, v, r, weight;
};

struct RoadMemory {
  RoadPoint points[kRoadRoom];
  std::uint16_t hit[kRoadRoom];
  std::uint8_t layer[kRoadRoom];
  float u[kWidestLanes], secant[kWidestLanes];  // of the guess, by layer
};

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

/// How far `at` is from the nearer of the two places that a hit allows.
template <class F>
HITWEAVE_FN F miss(const RoadPoint& point, F at) {
  const F from_wire = at - point.v;
  return from_wire - copy_sign(F(point.r), from_wire);
}

class Road {
 public:
  template <class Team>
  HITWEAVE_FN Road(const Team& team, RoadMemory& memory, const Event& event, int station, int view, const Guess& guess,
                   const Prior& prior)
      : memory_(memory), layers_(event.model.views[2 * station + view]), prior_(prior) {
    const Vector5<float> centre = state_of(guess);
    team.for_lanes(kViewLayers, [&](Ints layers, Mask /*live*/) {
      const int at = first_lane(layers);
      Vector5<Floats> track = in_all_lanes(centre);
      const Floats stretch = advance(track, StepOf<Floats>{load(layers_.dz + at), load(layers_.kick_in + at),
                                                           load(layers_.kick_out + at), load(layers_.focus + at)});
      const Floats tilt = load(layers_.tilt + at);
      store(memory.u + at, track.x - tilt * track.y);
      store(memory.secant + at, secant(track, stretch, tilt));
    });
    collect(team, event, event.layers(station, view));

    // Steep tracks are measured less well along x, and in a dipole they are the slow ones.
    const float scale = abs(layers_.gain[0]) * (1.0F + square(guess.tx));
    tolerance_ = event.model.cuts.line_tolerance * scale;
    hit_sigma_ = event.model.hit_sigma * scale;
  }

  [[nodiscard]] HITWEAVE_FN int size() const { return size_; }

  /// The best line that touches two drift circles in different double layers, after a refit.
  /// With `lean_on_prior`, one double layer is enough if there is nothing better.
  template <class Team>
  [[nodiscard]] HITWEAVE_FN Line best_line(const Team& team, bool lean_on_prior) const {
    // Pairs of double layers, a hex digit each, widest first. A line that the earlier pairs did not
    // offer lacks their layers, so `kUnbeaten` hits are enough to stop before a pair.
    constexpr std::uint64_t kFirst = 0x3210201100;
    constexpr std::uint64_t kSecond = 0x3210312323;
    constexpr std::uint64_t kUnbeaten = 0x222244466F;
    Best<3> best{0.0F, -1, {}};
    for (int digit = 0; digit < (lean_on_prior ? 40 : 24); digit += 4) {
      if (best.score > to_float(static_cast<int>(kUnbeaten >> digit & 15)) - 0.5F) break;
      const int first = static_cast<int>(kFirst >> digit & 15);
      const int second = static_cast<int>(kSecond >> digit & 15);
      const int tangents = 4 * count_in(first) * count_in(second);
      if (tangents == 0) continue;
      const Best<3> found =
          team.template best_of<3>(tangents, [&](Ints tangent) { return try_tangent(tangent, first, second); });
      if (found.score > best.score) best = found;
    }
    return {best.score, best.value[0], best.value[1], hit_sigma_ / sqrt(max(best.value[2], 1.0F))};
  }

  /// Writes the link to each layer's nearest hit on the line, and returns how many layers have one.
  /// Those hits count as claimed in this road from then on.
  template <class Team, class Link>
  HITWEAVE_FN int take_hits(const Team& team, const Line& line, Link* links) const {
    return static_cast<int>(team.sum(kViewLayers, [&](int layer) {
      float nearest = tolerance_;
      int link = kNoLink;
      const int first = start_of(layer / 2);
      for (int i = first; i < first + count_in(layer / 2); ++i) {
        if (memory_.layer[i] != layer) continue;
        RoadPoint& point = memory_.points[i];
        const float at = line.position + line.slope * point.t;
        const float distance = abs(miss(point, at));
        if (distance < tolerance_) point.weight = kClaimed;
        if (distance < nearest) {
          nearest = distance;
          link = 2 * memory_.hit[i] + ((at - point.v) * layers_.gain[layer] > 0.0F ? 1 : 0);
        }
      }
      links[layer] = static_cast<Link>(link);
      return link == kNoLink ? 0 : 1;
    }));
  }

  template <class Team>
  [[nodiscard]] HITWEAVE_FN int free_hits(const Team& team) const {
    return static_cast<int>(team.sum(size_, [&](int i) { return memory_.points[i].weight > kClaimed ? 1 : 0; }));
  }

 private:
  template <class Team>
  HITWEAVE_FN void collect(const Team& team, const Event& event, const int* first_hit) {
    const int first = first_hit[0];
    const Hit* hits = event.hits + first;
    const auto point_of = [&](const Hit& hit) {
      const float gain = layers_.gain[hit.layer_in_view];
      return RoadPoint{hit.dz, (hit.u - memory_.u[hit.layer_in_view]) * gain,
                       hit.radius * memory_.secant[hit.layer_in_view] * abs(gain), hit.weight};
    };
    size_ = team.compact(
        first_hit[kViewLayers] - first,
        [&](int i) {
          const RoadPoint point = point_of(hits[i]);
          return abs(point.v) - point.r < prior_.position_reach;
        },
        [&](int i, int place) {
          if (place >= kRoadRoom) return;
          memory_.points[place] = point_of(hits[i]);
          memory_.hit[place] = static_cast<std::uint16_t>(first + i);
          memory_.layer[place] = hits[i].layer_in_view;
        });
    if (size_ > kRoadRoom) {
      event.give_up(team);
      size_ = 0;
    }
    counts_ = team.sum(size_, [&](int i) { return 1U << (8 * (memory_.layer[i] / 2)); });
  }

  [[nodiscard]] HITWEAVE_FN int count_in(int double_layer) const {
    return static_cast<int>(counts_ >> (8 * double_layer) & 0xFF);
  }
  [[nodiscard]] HITWEAVE_FN int start_of(int double_layer) const {
    return static_cast<int>(counts_ * 0x01010100U >> (8 * double_layer) & 0xFF);
  }

  [[nodiscard]] HITWEAVE_FN Bid<3> try_tangent(Ints tangent, int first, int second) const {
    const RoadPoint* points = memory_.points;
    const GridIndex pair(tangent >> 2, count_in(first));
    const Ints i = pair.column + start_of(first);
    const Ints j = pair.row + start_of(second);
    const Floats t_i = gather_member(points, points->t, i);
    const Floats v_i = gather_member(points, points->v, i) +
                       gather_member(points, points->r, i) * to_float((tangent & 1) * 2 - 1);
    Floats slope = 0.0F;
    if (first != second) {
      const Floats v_j =
          gather_member(points, points->v, j) + gather_member(points, points->r, j) * to_float((tangent & 2) - 1);
      slope = (v_j - v_i) / (gather_member(points, points->t, j) - t_i);
    }
    Floats position = v_i - slope * t_i;
    const Floats spread = refit(position, slope);

    Floats score = -square(position * (1.0F / prior_.position_reach)) -
                   square((slope - prior_.slope_per_position * position) * (1.0F / prior_.slope_reach));
    const float per_tolerance = 1.0F / tolerance_;
    for (int k = 0; k < size_; ++k) {
      const Floats off = miss(points[k], position + slope * points[k].t) * per_tolerance;
      score += points[k].weight * max(1.0F - off * off, Floats(0.0F));
    }
    return {score, {position, slope, spread}};
  }

  /// One least-squares step on the hits near the line. Returns their sum of squares in t about their mean.
  HITWEAVE_FN Floats refit(Floats& position, Floats& slope) const {
    constexpr float kLooser = 1.3F;
    constexpr float kDamping = 1.0F;  // cm^2: holds the slope where only one double layer has hits
    Floats n = 1e-3F;
    Floats sum_t = 0.0F;
    Floats sum_tt = kDamping;
    Floats sum_off = 0.0F;
    Floats sum_t_off = 0.0F;
    for (int k = 0; k < size_; ++k) {
      const RoadPoint point = memory_.points[k];
      const Floats off = miss(point, position + slope * point.t);
      const Floats near = select(abs(off) < kLooser * tolerance_, Floats(point.weight), Floats(0.0F));
      const Floats near_t = near * point.t;
      n += near;
      sum_t += near_t;
      sum_tt += near_t * point.t;
      sum_off += near * off;
      sum_t_off += near_t * off;
    }
    const Floats per_hit = 1.0F / n;
    const Floats mean_t = sum_t * per_hit;
    const Floats spread = max(sum_tt - mean_t * sum_t, Floats(kDamping));
    const Floats slope_off = (sum_t_off - mean_t * sum_off) / spread;
    slope -= slope_off;
    position -= sum_off * per_hit - slope_off * mean_t;
    return spread;
  }

  RoadMemory& memory_;
  const View& layers_;
  Prior prior_;
  int size_ = 0;
  std::uint32_t counts_ = 0;  // a byte for each double layer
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

/// A coarse count of a view's hits that ignores drift radii: up to 2 for each double layer with
/// wires within `width` of `x_at(hit)`.
template <class Path>
HITWEAVE_FN Floats count_wires(const Hit* hits, const int* first_hit, Floats width, Path x_at) {
  const Floats per_width = 1.0F / width;
  Floats votes = 0.0F;
  for (int layer = 0; layer < kViewLayers; layer += 2) {
    Floats here = 0.0F;
    for (int i = first_hit[layer]; i < first_hit[layer + 2]; ++i) {
      const Floats off = (x_at(hits[i]) - hits[i].u) * per_width;
      here += hits[i].weight * max(1.0F - off * off, Floats(0.0F));
    }
    votes += min(here, Floats(2.0F));
  }
  return votes;
}

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
