#pragma once

#include "detectors/panda/v0s/daughters.hpp"
#include "math/arc_tangent.hpp"
#include "physics/two_track_vertex.hpp"

namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE {

/// Below this angle, the errors of two tracks leave their vertex anywhere along them.
inline constexpr float kLeastOpening = 0.003F;

/// The z at which two forward tracks come closest, in units of an error that grows on the way upstream.
HITWEAVE_FN Floats z_of_meeting(const WayBack& way, Upstream<Floats> a, Upstream<Floats> b) {
  constexpr float kErrorDoublesCm = 60;
  constexpr float kTiny = 1e-10F;
  Floats best = way.z_first;
  Floats least = 1e30F;
  for (int i = 0; i < way.n_strides; ++i) {
    const Stride& stride = way.strides[i];
    const Floats dx = b.track.x - a.track.x;
    const Floats dy = b.track.y - a.track.y;
    a.go(way, stride, stride.z_end, nullptr);
    b.go(way, stride, stride.z_end, nullptr);
    const Floats change_x = b.track.x - a.track.x - dx;
    const Floats change_y = b.track.y - a.track.y - dy;
    const Floats share =
        clamp(-fused(dx, change_x, dy * change_y) / (sum_of_squares(change_x, change_y) + kTiny), 0.0F, 1.0F);
    const Floats gap = sum_of_squares(fused(share, change_x, dx), fused(share, change_y, dy)) *
                       (1.0F / (1.0F + square((way.z_first - stride.z_end) * (1 / kErrorDoublesCm))));
    best = select(gap < least, fused(1.0F - share, stride.length, stride.z_end), best);
    least = min(gap, least);
  }
  return best;
}

/// Two helices in the even field, each moved along itself to where they come closest.
struct Meeting {
  Helix helix[2];
  Floats path[2];

  /// Their circles cross in two points, and the one counts at which their z agree better and that is not beyond a
  /// start.
  HITWEAVE_FN Meeting(const Helix& a, const Helix& b) : helix{a, b}, path{0.0F, 0.0F} {
    constexpr float kTiny = 1e-6F;
    constexpr float kLongestStepCm = 20;
    const Circle first(a);
    const Circle second(b);
    const Floats dx = second.x - first.x;
    const Floats dy = second.y - first.y;
    const Floats per_square = 1.0F / (sum_of_squares(dx, dy) + kTiny);
    const Floats along = fused(0.5F * per_square, first.squared_radius - second.squared_radius, 0.5F);
    const Floats aside = sqrt(max(less_product(first.squared_radius * per_square, along, along), Floats(0.0F)));
    Floats least = 1e30F;
    constexpr float kSides[]{-1, 1};
    for (const float side : kSides) {
      const Floats x = first.x + along * dx - side * aside * dy;
      const Floats y = first.y + along * dy + side * aside * dx;
      const Floats to_a = first.path_to(a, x, y);
      const Floats to_b = second.path_to(b, x, y);
      const Floats z_a = fused(to_a * a.per_momentum(), a.momentum[2], a.place[2]);
      const Floats z_b = fused(to_b * b.per_momentum(), b.momentum[2], b.place[2]);
      const Floats cost = abs(z_a - z_b) + max(to_a, Floats(0.0F)) + max(to_b, Floats(0.0F));
      path[0] = select(cost < least, to_a, path[0]);
      path[1] = select(cost < least, to_b, path[1]);
      least = min(cost, least);
    }
    for (int track = 0; track < 2; ++track) helix[track].go(path[track]);
    for (int round = 0; round < 2; ++round) {
      const physics::Crossing<Floats> crossing(helix[0], helix[1], 10 * kLeastOpening);
      const physics::Vector3Of<Floats> gap = physics::plus(Floats(-1.0F), helix[0].place, helix[1].place);
      HITWEAVE_UNROLLED
      for (int track = 0; track < 2; ++track) {
        const Floats step = clamp(dot(crossing.path_per_gap[track], gap), -kLongestStepCm, kLongestStepCm);
        helix[track].go(step);
        path[track] += step;
      }
    }
  }

 private:
  struct Circle {
    Floats x, y, squared_radius;

    HITWEAVE_FN explicit Circle(const Helix& own)
        : x(own.place[0] + own.momentum[1] / own.bending),
          y(own.place[1] - own.momentum[0] / own.bending),
          squared_radius(sum_of_squares(own.momentum[0], own.momentum[1]) / square(own.bending)) {}

    /// Up to half a turn either way.
    [[nodiscard]] HITWEAVE_FN Floats path_to(const Helix& own, Floats to_x, Floats to_y) const {
      const Floats from_x = own.place[0] - x;
      const Floats from_y = own.place[1] - y;
      const Floats clockwise =
          math::arc_tangent(from_y * (to_x - x) - from_x * (to_y - y), from_x * (to_x - x) + from_y * (to_y - y));
      return clockwise / (own.bending * own.per_momentum());
    }
  };
};

}  // namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE
