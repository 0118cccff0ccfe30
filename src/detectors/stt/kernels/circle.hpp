#pragma once

// Circles by a point, a direction and a signed curvature, so that a straight line is nothing special.

#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

using Circle = CircleOf<float>;
using Circles = CircleOf<Floats>;

/// A radius of about one straw. Nothing tighter can be told from a point.
inline constexpr float kMostCurvature = 0.7F;

/// Above this a circle from the beam turns back near the outermost straws.
inline constexpr float kLooperCurvature = 0.042F;

/// A track that is straighter than this is far away after half a turn, and does not come back.
inline constexpr float kWidestTurn = 0.016F;

/// The straws cannot tell this from a straight track, and it keeps the momentum finite.
inline constexpr float kLeastCurvature = 1e-6F;

/// From the middle of the straws, and well beyond their ends. It keeps a wild z finite.
inline constexpr float kFarthestZCm = 150;

/// Keeps a division by a length finite.
inline constexpr float kTiny = 1e-6F;

/// A point as seen from a circle's own.
template <class Number>
struct Sight {
  Number ahead, left;
  Number half_square;  // of its distance from the circle's point
  Number distance;     // from the circle, positive to the left; good to third order

  // A shift of the circle to the left moves it by this much there. A turn does by `ahead`, a bend by `half_square`.
  Number per_shift;
};

template <class Number>
HITWEAVE_FN Sight<Number> sight(const CircleOf<Number>& circle, Number x, Number y) {
  constexpr float kLeastCorrection = -0.25F;  // far outside the circle the series would turn back
  const Number dx = x - circle.x;
  const Number dy = y - circle.y;
  const Number ahead = fused(dx, circle.cos, dy * circle.sin);
  const Number left = less_product(dy * circle.cos, dx, circle.sin);
  const Number half_square = 0.5F * sum_of_squares(ahead, left);
  const Number off = less_product(left, circle.curvature, half_square);
  return {ahead, left, half_square, fused(off, max(0.5F * circle.curvature * off, Number(kLeastCorrection)), off),
          less_product(1.0F, circle.curvature, left)};
}

/// The path along a circle to a point on or near it, up to half a turn either way.
template <class Number>
HITWEAVE_FN Number path_to(const CircleOf<Number>& circle, const Sight<Number>& point) {
  // The tangent of a quarter of the turn keeps the arc tangent's argument within 1, where a fitted polynomial stands
  // for it.
  const Number across = circle.curvature * point.ahead;
  const Number norm = sqrt(sum_of_squares(across, point.per_shift)) + kTiny;
  const Number halved = norm + point.per_shift;
  const Number quartered = halved + sqrt(sum_of_squares(halved, across)) + kTiny;
  const Number per_quartered = 1.0F / quartered;
  return point.ahead * per_quartered *
         math::polynomial(square(across * per_quartered), 4.0F, -1.3276F, 0.7292F, -0.338F, 0.078F);
}

/// The same at a third of the cost: good to 1 % up to a third of a turn, and too short beyond.
template <class Number>
HITWEAVE_FN Number rough_path_to(const CircleOf<Number>& circle, const Sight<Number>& point) {
  const Number square_sine = min(0.5F * square(circle.curvature) * point.half_square, Number(1.0F));
  return copy_sign(sqrt(2.0F * point.half_square), point.ahead) * math::polynomial(square_sine, 1.0F, 0.14F, 0.18F);
}

template <class Number>
HITWEAVE_FN CircleOf<Number> moved(const CircleOf<Number>& circle, Number shift, Number turn, Number bend) {
  const Number scale = 1.0F / sqrt(1.0F + turn * turn);
  return {circle.x - shift * circle.sin, circle.y + shift * circle.cos, scale * (circle.cos - turn * circle.sin),
          scale * (circle.sin + turn * circle.cos), clamp(circle.curvature + bend, -kMostCurvature, kMostCurvature)};
}

/// The same circle, from the point at a straight distance `chord` ahead; at most from the opposite one.
template <class Number>
HITWEAVE_FN CircleOf<Number> advanced(const CircleOf<Number>& circle, Number chord) {
  const Number sine = 0.5F * circle.curvature * chord;  // of half the turn
  const Number scale = 1.0F / max(abs(sine), Number(1.0F));
  const Number sin = sine * scale;
  const Number cos = sqrt(max(1.0F - sin * sin, Number(0.0F)));
  const Number chord_cos = circle.cos * cos - circle.sin * sin;
  const Number chord_sin = circle.sin * cos + circle.cos * sin;
  return {circle.x + chord * scale * chord_cos, circle.y + chord * scale * chord_sin, chord_cos * cos - chord_sin * sin,
          chord_sin * cos + chord_cos * sin, circle.curvature};
}

/// The same from the point at a `path` of up to half a turn either way.
template <class Number>
HITWEAVE_FN CircleOf<Number> turned_on(const CircleOf<Number>& circle, Number path) {
  const Number half_turn_squared = square(0.5F * circle.curvature * path);
  return advanced(circle,
                  path * math::polynomial(half_turn_squared, 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880));
}

/// A circle's closest approach to a point.
template <class Number>
struct Approach {
  Number distance;  // of the point from the circle, positive to the left
  Number path;
  Number cos, sin;
};

template <class Number>
HITWEAVE_FN Approach<Number> approach_to(const CircleOf<Number>& circle, Number x, Number y) {
  const Sight<Number> point = sight(circle, x, y);
  const Number turn = circle.curvature * point.ahead;
  const Number norm = sqrt(turn * turn + point.per_shift * point.per_shift) + square(kTiny);
  return {2.0F * (point.left - circle.curvature * point.half_square) / (1.0F + norm), path_to(circle, point),
          (circle.cos * point.per_shift - circle.sin * turn) / norm,
          (circle.sin * point.per_shift + circle.cos * turn) / norm};
}

template <class Number>
HITWEAVE_FN Approach<Number> perigee_of(const Model& model, const CircleOf<Number>& circle) {
  return approach_to(circle, Number(model.beam.x), Number(model.beam.y));
}

/// A circle in each lane, for scalar code to fill or to read.
struct LaneCircles {
  PerLane<float> x, y, cos, sin, curvature;

  [[nodiscard]] HITWEAVE_FN Circles get() const { return {x.get(), y.get(), cos.get(), sin.get(), curvature.get()}; }
  [[nodiscard]] HITWEAVE_FN Circle get(int lane) const {
    return {x[lane], y[lane], cos[lane], sin[lane], curvature[lane]};
  }
  HITWEAVE_FN void set(const Circles& all) {
    x.set(all.x);
    y.set(all.y);
    cos.set(all.cos);
    sin.set(all.sin);
    curvature.set(all.curvature);
  }
  HITWEAVE_FN void set(int lane, const Circle& own) {
    x[lane] = own.x;
    y[lane] = own.y;
    cos[lane] = own.cos;
    sin[lane] = own.sin;
    curvature[lane] = own.curvature;
  }
};

HITWEAVE_FN Circle circle_of(const Circles& all, int lane) {
  return {lane_of(all.x, lane), lane_of(all.y, lane), lane_of(all.cos, lane), lane_of(all.sin, lane),
          lane_of(all.curvature, lane)};
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
