#pragma once

// The final fit of an arc, with scattering and energy loss. It runs against the particle's flight, from its last hit to
// its first and on to the beam.

#include <cstdint>

#include "detectors/straws/kernels/time_order.hpp"
#include "detectors/stt/kernels/deviation_filter.hpp"
#include "detectors/stt/kernels/hits_along.hpp"
#include "detectors/stt/kernels/target_tie.hpp"
#include "hitweave/kernel/by_size.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "math/arc_tangent.hpp"
#include "physics/units.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Fits all arcs as light particles that fly outward, and then the soft ones as the other hypotheses.
struct Refit {
  static constexpr const char* kName = "Refit";
  static constexpr int kRegisters = 128;
  using Filter = DeviationFilter;
  Workspace work;
  bool is_further;

  /// The mean of the sides +1 and -1, each with its chance, for a wire that is expected at `distance`.
  struct Side {
    Floats mean;

    HITWEAVE_FN Side(Floats distance, Floats radius, Floats variance) {
      const Floats halvings = (2 / math::kLnTwo) * abs(distance * radius) / variance;
      const Floats odds = math::halved(Floats(1.0F), min(halvings, math::kMostHalvings));
      mean = copy_sign((1.0F - odds) / (1.0F + odds), distance);
    }
  };

  struct Likelihood {
    Floats chi2;
    Floats cost, logarithms;  // together, -2 ln of the likelihood
  };

  /// A hit as the filter has taken it in.
  struct Update {
    Floats value, by_height, by_time;
    Filter::Surprise surprise;
  };

  /// The filter ends at `path`, that of the first hit. It shows each update to `note(i, update)`.
  template <class Note>
  HITWEAVE_FN Likelihood filter_hits(const HitsAlong& hits, const ArcHelices& helix, const Passage& passage,
                                     Filter& filter, Floats& path, Note note) const {
    const DriftCurve& curve = drift_curve(work);
    const float variance = square(work.model->sigma);
    constexpr float kMostCostOfHit = 6;  // one that is further off belongs to another track
    constexpr int kHitsPerLogarithm = 4;
    Likelihood sum{0.0F, 0.0F, 0.0F};
    Floats spread = 1.0F;
    path = hits.at(0).path;
    for (int i = 0; i < hits.most; ++i) {
      const HitsAlong::Hit hit = hits.at(i);
      filter.cross_straws(hit.path - path, passage);
      path = hit.path;
      const Sight<Floats> wire = hit.wire.sight_at(helix.circle, helix.z_at(path));
      const Floats slope = hit.wire.slope_at(helix.circle, wire);
      const Drift<Floats> drift = drift_at(curve, hit.time);
      const Floats radius = drift.radius * (1.0F + 0.5F * square(slope * helix.tan_dip));
      // The search's helix tells the side of the wire until the filter knows the track better.
      const Filter::Estimate own = filter.estimate(-slope);
      const Mask knows_better = own.variance < helix.misfit;
      const Side side(wire.distance - select(knows_better, own.value, 0.0F), radius,
                      variance + select(knows_better, own.variance, helix.misfit));
      // A lone skewed hit has chosen the helix's z itself.
      const Floats mean = select(helix.n_stereo == 1 && !(slope == 0.0F), 0.0F, side.mean);
      const Floats value = less_product(wire.distance, mean, radius);
      const Filter::Surprise surprise =
          filter.measure(value, -slope, -mean * drift.speed,
                         fused(square(radius), less_product(1.0F, mean, mean), variance), hits.count > i);
      note(i, Update{value, -slope, -mean * drift.speed, surprise});
      sum.chi2 += surprise.chi2;
      sum.cost += min(surprise.chi2, kMostCostOfHit);
      spread = spread * surprise.spread;
      if (i % kHitsPerLogarithm < kHitsPerLogarithm - 1 && i < hits.most - 1) continue;
      sum.logarithms += math::logarithm(spread);
      spread = 1.0F;
    }
    return sum;
  }

  /// The path back to the closest approach before a point.
  [[nodiscard]] HITWEAVE_FN static Floats path_back(const Circles& circle, Floats to_perigee) {
    constexpr float kFullTurn = 6.2831853F;
    const Mask is_turn_behind = to_perigee > 0.0F && abs(circle.curvature) > kWidestTurn;
    return to_perigee - select(is_turn_behind, kFullTurn / max(abs(circle.curvature), kWidestTurn), 0.0F);
  }

  [[nodiscard]] HITWEAVE_FN int arc_of(int item) const {
    return is_further ? work.further_fits[item] / kHypotheses : item;
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    constexpr float kMostFurtherWidening = 3;  // as a wrong hit moves the fit by more than it adds to the chi2
    constexpr int kStepsToBeam = 6;            // each short enough for `CircleStep::of_short`
    const Model& model = *work.model;
    PerLane<int> arcs;
    PerLane<int> hypotheses;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int item = work.fit_order[first_lane(items) + min(lane, count_true(live) - 1)];
      arcs[lane] = arc_of(item);
      hypotheses[lane] = is_further ? work.further_fits[item] % kHypotheses : kOutward;
    }
    const ArcHelices helix(work, arcs, hypotheses.get());
    const HitsAlong hits(work, arcs, helix);
    const Passage passage(model, helix);
    Filter filter(work, helix);
    Floats first_path;
    const Likelihood likelihood = filter_hits(hits, helix, passage, filter, first_path, [](int, const Update&) {});
    const Floats chi2 = likelihood.chi2;

    // Without a tie the track may pass the beam far from the helix, so its own circle gives its closest approach.
    const Filter::Vector at_first_hit = filter.deviation;
    const Circles own = moved(turned_on(helix.circle, first_path), at_first_hit[Filter::kOffset],
                              at_first_hit[Filter::kAngle], at_first_hit[Filter::kCurvature]);
    Floats first_covariance[kCovariances];
    HITWEAVE_UNROLLED
    for (int i = 0; i < kCovariances; ++i) first_covariance[i] = filter.covariance.lower[i];
    const Approach<Floats> free = perigee_of(model, own);
    const Floats free_tan_dip = helix.tan_dip + at_first_hit[Filter::kTanDip];
    const Floats free_z =
        helix.z_at(first_path) + at_first_hit[Filter::kHeight] + free_tan_dip * path_back(own, free.path);

    const Approach<Floats> perigee = perigee_of(model, turned_on(helix.circle, first_path));
    const Floats to_beam = path_back(helix.circle, perigee.path);
    for (int step = 0; step < kStepsToBeam; ++step) filter.go(to_beam * (1.0F / kStepsToBeam));
    const InnerMaterial inner(model, passage, perigee.distance);
    inner.scatter<Filter::kOffset, Filter::kAngle>(filter.covariance, passage.effect.of_angle);
    inner.scatter<Filter::kHeight, Filter::kTanDip>(filter.covariance, passage.effect.of_tan_dip);

    const Ints ndf =
        hits.count - (model.gev_per_cm == 0.0F ? 2 : 3) - (is_stream(work) ? 1 : 0) - min(helix.n_stereo, Ints(2));
    // Kinks, wrong hits and wrong sides are not in the model, but they show in the chi2.
    const Floats freedom = to_float(max(ndf, Ints(1)));
    const Floats excess = max(chi2 / (freedom + sqrt(freedom)), 1.0F);
    const Floats widening = excess * min(excess, kMostFurtherWidening);
    constexpr float kFirstLayersCm = 3;  // three layers; it may have missed two
    const Mask starts_inside = depth_of(model, own.x, own.y) > model.least_depth + kFirstLayersCm;
    const TargetTie tie(model, filter, perigee.distance,
                        model.beam.z - model.z_middle - helix.z_at(first_path + to_beam), helix.n_stereo, starts_inside,
                        widening);
    // Without the target, skewed hits can fit a wrong curvature too, with other sides and another z.
    constexpr float kShareOfDoubt = 0.6F;
    const Floats from_stereo = max(square(helix.axial_sigma_curvature) - square(helix.sigma_curvature), 0.0F);
    filter.doubt<Filter::kCurvature>(filter, select(helix.n_stereo > 0, kShareOfDoubt * from_stereo / widening, 0.0F));
    const Mask is_tied = tie.is_made;
    const Filter& tied = tie.filter;
    physics::Covariance<kParameters, Floats> covariance;
    HITWEAVE_UNROLLED
    for (int i = 0; i < covariance.kEntries; ++i)
      covariance.lower[i] = widening * select(is_tied, tied.covariance.lower[i], filter.covariance.lower[i]);
    const physics::Errors<kParameters, Floats> errors(covariance);

    const Filter::Vector& at_beam = tied.deviation;
    const Floats cos = select(is_tied, perigee.cos - at_beam[Filter::kAngle] * perigee.sin, free.cos);
    const Floats sin = select(is_tied, perigee.sin + at_beam[Filter::kAngle] * perigee.cos, free.sin);
    const Floats parameter[kParameters]{
        select(is_tied, at_beam[Filter::kOffset] - perigee.distance, -free.distance), math::arc_tangent(sin, cos),
        select(is_tied, helix.circle.curvature + at_beam[Filter::kCurvature], own.curvature),
        model.z_middle + select(is_tied, helix.z_at(first_path + to_beam) + at_beam[Filter::kHeight], free_z),
        select(is_tied, helix.tan_dip + at_beam[Filter::kTanDip], free_tan_dip)};
    const Floats t0 = select(is_tied, at_beam[Filter::kTime], at_first_hit[Filter::kTime]);
    const Floats sigma_t0 = sqrt(widening * abs(select(is_tied, tied.covariance.variance(Filter::kTime),
                                                       filter.covariance.variance(Filter::kTime))));

    for_each_lane(live, [&](int lane) {
      Arc& arc = work.arcs[arcs[lane]];
      ArcFit& fit = fit_of(work, arc, static_cast<Hypothesis>(hypotheses[lane]));
      for (int i = 0; i < kParameters; ++i) {
        fit.parameter[i] = lane_of(parameter[i], lane);
        fit.sigma[i] = lane_of(errors.sigma[i], lane);
      }
      for (int i = 0; i < kCorrelations; ++i) fit.correlation[i] = lane_of(errors.correlation[i], lane);
      fit.chi2 = lane_of(chi2, lane);
      fit.cost = lane_of(likelihood.cost + likelihood.logarithms, lane);
      fit.origin_cost = lane_of(tie.cost, lane);
      fit.gain_at_beam = lane_of(inner.momentum_gain, lane);
      fit.ndf = max(lane_of(ndf, lane), 0);
      fit.is_tied = (lane_bits(is_tied) >> lane & 1) != 0;
      if (work.first_states != nullptr) {
        FirstStateOf<float>& state = work.first_states[&fit - work.arc_fits];
        const Circle circle = circle_of(own, lane);
        const float z = model.z_middle + lane_of(helix.z_at(first_path) + at_first_hit[Filter::kHeight], lane);
        state = {circle.x, circle.y, z, circle.cos, circle.sin, circle.curvature, lane_of(free_tan_dip, lane), {}};
        for (int i = 0; i < kCovariances; ++i) state.covariance[i] = lane_of(widening * first_covariance[i], lane);
      }
      if (is_further) return;
      if (is_stream(work)) {
        constexpr float kMostShiftNs = 20;  // keeps the arc near its bunch, whatever the fit does
        const float shift = clamp(lane_of(t0, lane), -kMostShiftNs, kMostShiftNs) - flight_along_beam(arc);
        arc.t0 = arc.drift_zero + truncate(shift * kFineTicksPerNs);
        arc.sigma_t0 = lane_of(sigma_t0, lane);
      }
      straws::add_mark(work.arc_marks,
                       {arc.t0, arc.claim, arc.sigma_t0, arc.bunch, 0, arcs[lane], 0, straws::Witness::stt});
      // The next turn of a flat or a tight looper passes the target too.
      constexpr float kLeastTanDip = 0.15F;
      arc.is_surely_outward = fit.is_tied && arc.n_stereo >= kHitsForDip && abs(arc.tan_dip) > kLeastTanDip &&
                              abs(arc.circle.curvature) < kLooperCurvature &&
                              (lane_bits(starts_inside) >> lane & 1) == 0;
      const auto try_as = [&](Hypothesis other) {
        work.further_fits[atomic_add(work.counts->further_fits, 1)] = kHypotheses * arcs[lane] + other;
      };
      if (may_fly_inward(arc)) try_as(kInward);
      if (may_be_slow_proton(model, arc)) try_as(kProton);
    });
  }

  /// The ticks allow for the flight across the beam, but not for that along it.
  [[nodiscard]] HITWEAVE_FN float flight_along_beam(const Arc& arc) const {
    const float middle = 0.5F * (arc.first_path + arc.last_path);
    const Circle there = advanced(arc.circle, middle);
    const float across = sqrt(there.x * there.x + there.y * there.y);
    const float along =
        arc.n_stereo > 0 ? min(abs(arc.z + arc.tan_dip * middle - work.model->beam.z), kFarthestZCm) : 0.0F;
    return (sqrt(across * across + along * along) - across) / static_cast<float>(physics::kLightCmPerNs);
  }
};

struct SizeOfFit {
  Refit fit;

  HITWEAVE_FN int operator()(int item) const { return min(fit.work.arcs[fit.arc_of(item)].n_hits, kLargestSize); }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
