#pragma once

// The Kalman fit of a run of points, one run in each lane.

#include "detectors/tpc/kernels/members.hpp"
#include "detectors/tpc/kernels/propagate.hpp"
#include "detectors/tpc/kernels/runs.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// The runs of a set of lanes. Spare lanes repeat the last one.
struct RunLanes {
  PerLane<int> run;
  Ints first, length;

  HITWEAVE_FN RunLanes(const Runs& runs, Ints items, Mask live) {
    PerLane<int> firsts;
    PerLane<int> lengths;
    for (int lane = 0; lane < kLanes; ++lane) {
      run[lane] = runs.by_length[first_lane(items) + min(lane, count_true(live) - 1)];
      firsts[lane] = runs.runs[run[lane]].first;
      lengths[lane] = runs.runs[run[lane]].length;
    }
    first = firsts.get();
    length = lengths.get();
  }
};

HITWEAVE_FN Helix<float> lane_of_helix(const Helix<Floats>& helices, int lane) {
  Helix<float> helix;
  for_each_helix_member([&](float& one, Floats all) { one = lane_of(all, lane); }, helix, helices);
  return helix;
}

/// A point in the frame of a helix that has been moved next to it.
struct Sighting {
  Floats lateral, z;                    ///< residuals; that of z is taken in the pad row's plane
  Floats lateral_variance, z_variance;  ///< of the cluster
  Floats cos_phi;                       ///< between the helix and the sector's axis, kept away from 0
  Ints place;
};

/// Keeps the parameters as a starting point, and forgets how well they were known.
HITWEAVE_FN void loosen(const Model& model, Floats curvature_variance, Helix<Floats>& helix) {
  // These variances are far above those that a few clusters give, and narrow enough for single precision.
  constexpr float kPlaceCm = 1;
  constexpr float kAngleRadians = 0.1F;
  constexpr float kSlope = 0.2F;
  constexpr float kCurvatureSigmas = 5;
  constexpr float kShareOfCurvature = 0.1F;
  constexpr float kLeastCurvature = 3e-4F;  // per cm
  const Floats of_curvature = square(kCurvatureSigmas) * abs(curvature_variance) +
                              square(kShareOfCurvature * helix.curvature) + square(kLeastCurvature);
  helix.bend = physics::diagonal<3, Floats>(
      {{square(kPlaceCm), square(kAngleRadians), model.bending == 0 ? Floats(0.0F) : of_curvature}});
  helix.dip = physics::diagonal<2, Floats>({{square(kPlaceCm), square(kSlope)}});
}

/// One pass over the points, forward (`sense` 1) or backward (-1). `judge(point, sighting, helix, active)` returns the
/// lanes whose point is to be used. The helix ends at the last of those.
template <class Judge>
HITWEAVE_FN void fit_pass(const Model& model, const Point* points, const RunLanes& lanes, int sense,
                          Helix<Floats>& helix, Judge judge) {
  constexpr float kLeastCos = 0.3F;        // along a row, a cluster's errors would grow without bound
  constexpr float kUnknownZVariance = 10;  // cm^2
  constexpr float kTiny = 1e-12F;
  const Material<Floats> gas = material_for(model, helix, to_float(sense));
  Ints point = sense > 0 ? lanes.first : lanes.first + lanes.length - 1;
  Ints side = -1;
  // Each point is read a step early, so that a GPU fetches it meanwhile.
  Quartet ahead = gather_quartets(points, point);
  for (int i = 0; any(lanes.length > i); ++i) {
    const Mask active = lanes.length > i;
    const auto [x, y, z, bits] = ahead;
    const Ints next_point = select(lanes.length > i + 1, point + sense, point);
    ahead = gather_quartets(points, next_point);
    const Ints place = as_ints(bits);
    const Ints own_side = select((place >> 8) < kSectorsPerSide, Ints(0), Ints(1));
    const Ints axis = (place >> 8) - own_side * kSectorsPerSide;
    const Floats cos_axis = look_up(model.sector_cos, kSectorsPerSide, axis);
    const Floats sin_axis = look_up(model.sector_sin, kSectorsPerSide, axis);

    Helix<Floats> next = helix;
    const Floats lateral = approach(model, gas, x, y, next).lateral;
    // Pile-up is shifted in z, and oppositely on the two sides of the central electrode.
    const Mask starts_anew = !(own_side == side);
    next.z = select(starts_anew, z, next.z);
    next.dip(kZ, kZ) = select(starts_anew, Floats(kUnknownZVariance), next.dip.variance(kZ));
    next.dip(kZ, kTanDip) = select(starts_anew, Floats(0.0F), next.dip(kZ, kTanDip));

    const Floats true_cos = fused(next.along_x, cos_axis, next.along_y * sin_axis);
    const Floats sin_phi = fused(next.along_y, cos_axis, -next.along_x * sin_axis);
    const Floats cos_phi = copy_sign(max(abs(true_cos), Floats(kLeastCos)), true_cos);
    const Floats slope_z = next.tan_dip / cos_phi;
    const Floats diffusion = diffusion_factor(z);
    const Floats angular = kAngularVariance * gather(model.pad_length, place & 255);
    const Sighting seen{lateral,
                        fused(slope_z * sin_phi, lateral, z - next.z),
                        fused(angular, square(sin_phi), model.variance_y * diffusion * square(cos_phi)),
                        fused(angular, square(slope_z), model.variance_z * diffusion),
                        cos_phi,
                        place};
    const Mask used = judge(point, seen, next, active);

    // A point beyond the gate moves the fit no more than one at the gate's edge.
    const auto softened = [&](Floats residual, Floats own, Floats predicted) {
      return max(own, square(residual) * (1 / model.outlier_gate) - abs(predicted));
    };
    const Floats lateral_variance = softened(seen.lateral, seen.lateral_variance, next.bend.variance(kOffset));
    const Floats z_variance = softened(seen.z, seen.z_variance, next.dip.variance(kZ));
    update_dip(next, seen.z, z_variance, 1.0F / (z_variance + abs(next.dip.variance(kZ))));
    const Correction<Floats> by =
        update(next.bend, seen.lateral, lateral_variance, 1.0F / (lateral_variance + abs(next.bend.variance(kOffset))));
    next.x = fused(-by.offset, next.along_y, next.x);
    next.y = fused(by.offset, next.along_x, next.y);
    const Floats along_x = fused(-by.angle, next.along_y, next.along_x);
    const Floats along_y = fused(by.angle, next.along_x, next.along_y);
    const Floats scale = 1.0F / sqrt(max(fused(along_x, along_x, along_y * along_y), Floats(kTiny)));
    next.along_x = along_x * scale;
    next.along_y = along_y * scale;
    next.curvature = clamp(next.curvature + by.curvature, -kMaxCurvature, kMaxCurvature);

    for_each_helix_member([&](Floats& old, Floats now) { old = select(used, now, old); }, helix, next);
    side = select(used, own_side, side);
    point = next_point;
  }
}

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
