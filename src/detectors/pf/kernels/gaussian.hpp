#pragma once

// The rules of energy sharing, for CPUs and GPUs alike. Lengths are in the model's units.

#include "detectors/pf/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

template <class Number>
struct Point {
  Number x, y, z;

  HITWEAVE_FN Point operator+(const Point& other) const { return {x + other.x, y + other.y, z + other.z}; }
  HITWEAVE_FN Point operator-(const Point& other) const { return {x - other.x, y - other.y, z - other.z}; }
  HITWEAVE_FN Point operator*(Number factor) const { return {x * factor, y * factor, z * factor}; }
  [[nodiscard]] HITWEAVE_FN Number norm2() const { return fused(x, x, fused(y, y, z * z)); }
};

using Coordinates = float* const[3];

template <class Number = float>
HITWEAVE_FN Point<Number> point_at(Coordinates& list, int at) {
  return {list[0][at], list[1][at], list[2][at]};
}

HITWEAVE_FN Point<Floats> points_from(Coordinates& list, int at) {
  return {load(list[0] + at), load(list[1] + at), load(list[2] + at)};
}

HITWEAVE_FN void put_point(Coordinates& list, int at, const Point<float>& point) {
  list[0][at] = point.x;
  list[1][at] = point.y;
  list[2][at] = point.z;
}

HITWEAVE_FN void store_points(Coordinates& list, int at, Mask live, const Point<Floats>& points) {
  store_if(list[0] + at, live, points.x);
  store_if(list[1] + at, live, points.y);
  store_if(list[2] + at, live, points.z);
}

/// The box around the points of all lanes.
struct Box {
  Point<Floats> low, high;

  HITWEAVE_FN explicit Box(const Point<Floats>& points)
      : low{smallest(points.x), smallest(points.y), smallest(points.z)},
        high{largest(points.x), largest(points.y), largest(points.z)} {}

  [[nodiscard]] HITWEAVE_FN Floats distance2_to(const Point<Floats>& point) const {
    const Point<Floats> nearest{clamp(point.x, low.x, high.x), clamp(point.y, low.y, high.y),
                                clamp(point.z, low.z, high.z)};
    return (nearest - point).norm2();
  }
};

inline constexpr auto kReach2 = static_cast<float>(kMostSquaredSigmas / 2 / math::kLnTwo);

/// From here on a deposit is 0. It would be too weak to change any sum that counts.
inline constexpr float kHorizon2 = math::kMostHalvings;

HITWEAVE_FN float infinity() { return float_of(0x7F800000); }

/// The energy that a cluster's Gaussian shower is expected to leave in a cell. Clusters share a hit in this proportion.
template <class Number>
HITWEAVE_FN Number deposit_of(Number amplitude, Number distance2) {
  return math::halved(amplitude, min(distance2, Number(kHorizon2)));
}

/// Whether a hit is shared at all. CMSSW's deposits are in units of its noise threshold.
template <class Number>
HITWEAVE_FN auto is_claimed(Number total_deposit, Number noise) {
  return total_deposit > static_cast<float>(kLeastTotalDeposit) * noise;
}

/// A deposit if its cluster gets its share of the hit, or else 0. What a cluster drops is not handed to others.
HITWEAVE_FN Floats granted(Floats deposit, Floats distance2, Floats total_deposit) {
  return select(distance2 < kReach2 || deposit > static_cast<float>(kRescueFraction) * total_deposit, deposit,
                Floats(0.0F));
}

/// Whether its fraction is granted, and more than `least`.
HITWEAVE_FN Mask holds(Floats deposit, Floats distance2, Floats total_deposit, float least) {
  return deposit >
         total_deposit * select(distance2 < kReach2, Floats(least), Floats(static_cast<float>(kRescueFraction)));
}

/// Whether a step, which is short and has its middle at `place`, is longer in eta and phi than `tolerance`.
template <class Number>
HITWEAVE_FN auto is_longer(const Point<Number>& step, const Point<Number>& place, Number tolerance) {
  const Number rho2 = place.x * place.x + place.y * place.y;
  const Number r2 = rho2 + place.z * place.z;
  const Number turn = place.x * step.y - place.y * step.x;
  const Number rise = rho2 * step.z - place.z * (place.x * step.x + place.y * step.y);
  return turn * turn * r2 + rise * rise > square(tolerance * rho2) * r2;
}

template <class Number>
HITWEAVE_FN Point<Number> origin_of(const Topo& topo, const Model& model) {
  return Point<Number>{topo.origin[0], topo.origin[1], topo.origin[2]} * Number(model.units_per_cm);
}

/// An event's clusters are dealt to this many teams, in runs of `kRun`. `body(first, count)` gets each run.
inline constexpr int kTeamsPerEvent = kOnGpu ? 32 : 1;

template <int kRun, int kTeams = kTeamsPerEvent, class Body>
HITWEAVE_FN void for_own_clusters(const Workspace& work, int group, Body body) {
  const EventSizes sizes = work.sizes[group / kTeams];
  for (int i = group % kTeams * kRun; i < sizes.n_seeds; i += kTeams * kRun)
    body(sizes.first + i, min(kRun, sizes.n_seeds - i));
}

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
