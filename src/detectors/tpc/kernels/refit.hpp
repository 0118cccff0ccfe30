#pragma once

#include "detectors/tpc/kernels/fit.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// The variance that marks a rejected point's forecast.
inline constexpr float kRejected = -1;

/// Fits each track outward and then inward. On the way back, both passes together predict each point from all the
/// others, which tells the outliers and gives the residuals.
struct Refit {
  static constexpr const char* kName = "Refit";
  static constexpr float kTiny = 1e-12F;
  Workspace work;

  HITWEAVE_FN void note(Ints point, Mask wanted, const Quartet& values) const {
    PerLane<int> points;
    PerLane<float> columns[4];
    points.set(point);
    columns[0].set(values.a);
    columns[1].set(values.b);
    columns[2].set(values.c);
    columns[3].set(values.d);
    for_each_lane(wanted, [&](int lane) {
      work.forecasts[points[lane]] = {columns[0][lane], columns[1][lane], columns[2][lane], columns[3][lane]};
    });
  }

  HITWEAVE_FN void accept(int index, const Helix<float>& helix, int place, int n_hits, float chi2) const {
    constexpr float kLeastShare = 0.7F;    // of its hits that are no outliers
    constexpr float kLargestValue = 1e4F;  // no sound fit has a parameter or a variance beyond this
    bool is_sane = helix.bend.variance(kOffset) > 0 && helix.bend.variance(kAngle) > 0 &&
                   helix.bend.variance(kCurvature) >= 0 && helix.dip.variance(kZ) > 0 &&
                   helix.dip.variance(kTanDip) > 0;
    for_each_helix_member([&](float value) { is_sane = is_sane && abs(value) < kLargestValue; }, helix);
    if (!is_sane || n_hits < work.model.min_track_hits || !(chi2 < work.model.max_chi2_per_hit * to_float(n_hits)) ||
        to_float(n_hits) < kLeastShare * to_float(work.merged.runs[index].length))
      return;
    Track& track = work.found[index];
    track = {helix, track.first_end, track.first_hit, place, n_hits, track.n_segments, chi2, 0};
    const int line = work.grid.line[track.first_hit];
    work.track_at[track.first_hit] = index;
    among_threads::atomic_add(work.track_rows.sizes[line], 1);
    among_threads::atomic_add(work.hit_rows.sizes[line], n_hits);
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    const Model& model = work.model;
    const RunLanes lanes(work.merged, items, live);
    Helix<PerLane<float>> starts;
    for (int lane = 0; lane < kLanes; ++lane) {
      for_each_helix_member([&](PerLane<float>& all, float one) { all[lane] = one; }, starts,
                            work.found[lanes.run[lane]].helix);
    }
    Helix<Floats> helix;
    for_each_helix_member([](Floats& values, const PerLane<float>& all) { values = all.get(); }, helix, starts);
    helix = reversed(helix);
    loosen(model, helix.bend.variance(kCurvature), helix);
    fit_pass(
        model, work.merged.points, lanes, 1, helix,
        [&](Ints point, const Sighting& seen, const Helix<Floats>& at, Mask active) {
          note(point, active && live, {seen.lateral, abs(at.bend.variance(kOffset)), seen.z, abs(at.dip.variance(kZ))});
          return active;
        });

    helix = reversed(helix);
    loosen(model, helix.bend.variance(kCurvature), helix);
    Ints n_hits = 0;
    Ints place = 0;
    Floats chi2 = 0.0F;
    Quartet forecast = gather_quartets(work.forecasts, lanes.first + lanes.length - 1);
    fit_pass(model, work.merged.points, lanes, -1, helix,
             [&](Ints point, const Sighting& seen, const Helix<Floats>& at, Mask active) {
               const auto [out_lateral, out_dd, out_z, out_zz] = forecast;
               forecast = gather_quartets(work.forecasts, max(point - 1, lanes.first));
               // The direction has been reversed, so the sign of the offset changes.
               const Floats share_d = out_dd / (out_dd + abs(at.bend.variance(kOffset)) + kTiny);
               const Floats share_z = out_zz / (out_zz + abs(at.dip.variance(kZ)) + kTiny);
               const Floats lateral = fused(share_d, seen.lateral + out_lateral, -out_lateral);
               const Floats z = fused(share_z, seen.z - out_z, out_z);
               const Floats own =
                   square(lateral) / fused(share_d, abs(at.bend.variance(kOffset)), seen.lateral_variance) +
                   square(z) / fused(share_z, abs(at.dip.variance(kZ)), seen.z_variance);
               const Mask used = active && own < model.outlier_gate;
               note(point, active && live, {lateral / seen.cos_phi, select(used, own, Floats(kRejected)), z, 0.0F});
               n_hits += select(used, Ints(1), Ints(0));
               place = select(used, seen.place, place);
               const Floats step = square(seen.lateral) / (seen.lateral_variance + abs(at.bend.variance(kOffset))) +
                                   square(seen.z) / (seen.z_variance + abs(at.dip.variance(kZ)));
               chi2 += select(used, step, Floats(0.0F));
               return used;
             });

    helix = reversed(helix);
    for_each_lane(live, [&](int lane) {
      accept(lanes.run[lane], lane_of_helix(helix, lane), lane_of(place, lane), lane_of(n_hits, lane),
             lane_of(chi2, lane));
    });
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
