#pragma once

// A tracklet's steps from row to row, in its sector's frame.

#include "detectors/tpc/kernels/filter.hpp"
#include "detectors/tpc/kernels/members.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

using Walkers = Walker<Floats, Ints>;

/// Beyond this, a track runs too nearly along the rows.
inline constexpr float kMaxSinPhi = 0.96F;

/// What a walker expects of its row's cluster.
struct Expectation {
  Floats slope_y, slope_z;
  Floats variance_y, variance_z;  ///< of the cluster alone
  Floats weight_y, weight_z;      ///< of the residuals
};

/// A helix step. Returns what to expect there; `can_go_on` loses the lanes that turn back before.
HITWEAVE_FN Expectation walk_to(const Model& model, Floats x, Ints row, Walkers& walker, Mask& can_go_on) {
  // This is more scattering than the gas causes, because distortions bend tracks too, and the particle's mass is not
  // known.
  constexpr float kWander = 4e-7F;          // variance of the angle for each cm
  constexpr float kScatter = 0.02F;         // cm: more of that, for each squared curvature
  constexpr float kCurvatureDrift = 2e-5F;  // relative variance of the curvature for each cm
  constexpr float kSlack = 1.5F;            // on a cluster's variance

  const Floats dx = x - walker.x;
  const Floats sin_there = fused(walker.curvature, dx, walker.sin_phi);
  can_go_on = can_go_on && abs(sin_there) < kMaxSinPhi;
  const Floats sin_phi = clamp(sin_there, -kMaxSinPhi, kMaxSinPhi);
  const Floats secant = 2.0F / (sqrt(1.0F - square(walker.sin_phi)) + sqrt(1.0F - square(sin_phi)));
  const Floats slope_y = 0.5F * (walker.sin_phi + sin_phi) * secant;
  const Floats path = dx * secant;
  walker.x = x;
  walker.y = fused(slope_y, dx, walker.y);
  walker.z = fused(walker.tan_dip, path, walker.z);
  walker.sin_phi = sin_phi;

  const Floats lever = path * square(secant);
  physics::shear<kOffset, kAngle>(walker.bend, 0.5F * lever);
  physics::shear<kAngle, kCurvature>(walker.bend, dx);
  physics::shear<kOffset, kAngle>(walker.bend, 0.5F * lever);
  physics::shear<kZ, kTanDip>(walker.dip, path);
  const Floats scatter = abs(path) * fused(square(walker.curvature), Floats(kScatter), Floats(kWander));
  walker.bend(kAngle, kAngle) += scatter;
  walker.bend(kCurvature, kCurvature) += abs(path) * kCurvatureDrift * square(walker.curvature);
  walker.dip(kTanDip, kTanDip) += scatter * (1.0F + square(walker.tan_dip));

  const Floats slope_z = walker.tan_dip * secant;
  const Floats diffusion = kSlack * diffusion_factor(walker.z);
  const Floats angular = kSlack * kAngularVariance * gather(model.pad_length, row);
  const Floats variance_y = fused(angular, square(slope_y), model.variance_y * diffusion);
  const Floats variance_z = fused(angular, square(slope_z), model.variance_z * diffusion);
  return {slope_y,
          slope_z,
          variance_y,
          variance_z,
          1.0F / (variance_y + abs(walker.bend.variance(kOffset))),
          1.0F / (variance_z + abs(walker.dip.variance(kZ)))};
}

/// Updates the lanes of `takes` with a hit each, and returns its chi2.
HITWEAVE_FN Floats take_hit(const Grid& grid, Ints hit, Mask takes, const Expectation& expected, Walkers& walker) {
  const Floats zero = 0.0F;
  const Floats shift = select(takes, gather(grid.x, hit) - walker.x, zero);
  const Floats dy = select(takes, gather(grid.y, hit) - fused(expected.slope_y, shift, walker.y), zero);
  const Floats dz = select(takes, gather(grid.z, hit) - fused(expected.slope_z, shift, walker.z), zero);
  const Correction<Floats> by = update(walker.bend, dy, expected.variance_y, select(takes, expected.weight_y, zero));
  update_dip(walker, dz, expected.variance_z, select(takes, expected.weight_z, zero));
  walker.y += by.offset;
  walker.sin_phi = clamp(walker.sin_phi + by.angle, -kMaxSinPhi, kMaxSinPhi);
  walker.curvature = clamp(walker.curvature + by.curvature, -kMaxCurvature, kMaxCurvature);
  walker.x_shift += shift;
  return square(dy) * expected.weight_y + square(dz) * expected.weight_z;
}

HITWEAVE_FN Floats stored_form(Floats values) { return values; }
HITWEAVE_FN Floats stored_form(Ints values) { return as_floats(values); }
HITWEAVE_FN void restore(Floats& values, Floats stored) { values = stored; }
HITWEAVE_FN void restore(Ints& values, Floats stored) { values = as_ints(stored); }

/// Queues the walkers of some lanes for a turn.
HITWEAVE_FN void enqueue(const Workspace& work, int round, int turn, const Walkers& walkers, Mask keep) {
  if (!any(keep)) return;
  const Packer append{keep, among_threads::atomic_add(work.counters->walkers[round][turn], count_true(keep)), true};
  float* array = work.queues[turn % 2];
  for_each_walker_member(
      [&](auto values) {
        append.exactly(array, stored_form(values));
        array += work.queue_room;
      },
      walkers);
}

HITWEAVE_FN Walkers dequeue(const Workspace& work, int turn, Ints items) {
  Walkers walkers;
  const float* array = work.queues[turn % 2];
  for_each_walker_member(
      [&](auto& values) {
        restore(values, load(array + first_lane(items)));
        array += work.queue_room;
      },
      walkers);
  return walkers;
}

inline constexpr int kNoHit = 0xFFFF;

HITWEAVE_FN std::uint16_t& listed_hit(const Workspace& work, int tracklet, int row) {
  const std::int64_t block = tracklet / kInterleaved;
  return work.tracklet_hits[(block * kMaxRows + row) * kInterleaved + tracklet % kInterleaved];
}

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
