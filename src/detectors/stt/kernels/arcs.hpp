#pragma once

#include "detectors/stt/kernels/known_times.hpp"
#include "detectors/stt/kernels/pick_hits.hpp"
#include "detectors/stt/kernels/vertex.hpp"
#include "detectors/stt/kernels/work_list.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Grows each surviving segment into a helix with all its hits, and claims those.
struct Arcs {
  static constexpr const char* kName = "Arcs";
  Workspace work;
  int pass;

  using LaneSegments = const Segment* [kLanes];

  template <class Hits>
  HITWEAVE_FN void collect(const LaneSegments& segments, Mask live, const Tracks& tracks, Ints sectors, Floats flare,
                           Road road, Hits& hits) const {
    for_each_lane(live, [&](int lane) {
      Surroundings around(work, segments[lane]->seed.pivot);
      around.narrow_to(lane_of(tracks.t0, lane));
      road.circle = circle_of(tracks.circle, lane);
      road.sectors = static_cast<std::uint32_t>(lane_of(sectors, lane));
      road.flare = lane_of(flare, lane);
      hits.collect(lane, around, road);
    });
    hits.look_up_wires();
  }

  /// Soft tracks scatter and lose energy, so they are allowed to miss their hits by more.
  [[nodiscard]] HITWEAVE_FN Floats gate_for(const Circles& circle) const {
    constexpr float kWiderPerCurvature = 6;     // cm
    constexpr float kTightestCurvature = 0.1F;  // per cm; the gate grows no further
    return hit_gate(work) * (1.0F + kWiderPerCurvature * min(abs(circle.curvature), kTightestCurvature));
  }

  /// What the fit of the axial hits gives besides the track.
  struct AxialFinding {
    Priors priors;
    Ints sectors;
    Mask on_beam;
    Floats sigma_curvature;  // in units of a hit's
  };

  HITWEAVE_FN Tracks grow_axial(const LaneSegments& segments, Mask live, const Fitter& fitter, AxialHits& hits,
                                AxialFinding& found, Scratch& scratch) const {
    const Model& model = *work.model;
    constexpr int kPointsEachWay = 5;
    constexpr float kSectorMarginCm = 1.8F;   // the arc between those points, and its error
    constexpr float kHalfWidthCm = 0.75F;     // a straw's radius, and the segment's error
    constexpr float kStrayGates = 2.5F;       // before the fit
    constexpr float kFitGates[]{2.2F, 1.4F};  // the fit closes in on its hits
    LaneCircles circles{};
    PerLane<float> t0{};
    PerLane<float> known_t0{};
    PerLane<float> t0_weight{};
    PerLane<float> sways[3]{};
    circles.cos.set(Floats(1.0F));
    for_each_lane(live, [&](int lane) {
      const Segment& segment = *segments[lane];
      circles.set(lane, segment.circle);
      t0[lane] = segment.t0;
      if (knows_times(work)) {
        constexpr float kReachNs = 8;
        known_t0[lane] =
            known_times(work, segment.seed.pivot).nearest(segment.t0 - kUsualDelayNs, kReachNs) + kUsualDelayNs;
        t0_weight[lane] = abs(known_t0[lane] - segment.t0) < kReachNs ? kKnownT0Weight : 0.0F;
      }
      for (int i = 0; i < 3; ++i) sways[i][lane] = segment.sway[i];
    });
    Tracks tracks{circles.get(), t0.get()};
    const Floats sway[3]{sways[0].get(), sways[1].get(), sways[2].get()};
    const Priors& priors = found.priors = {tracks.circle.curvature, curvature_weight(model, kUsualCurvature),
                                           known_t0.get(), t0_weight.get()};

    const Ints sectors = found.sectors =
        sectors_along<kPointsEachWay>(model, tracks.circle, kArcReach, kSectorMarginCm);
    const Road road{.rows = {0, model.outer_rows.end}, .reach = kArcReach, .width = kHalfWidthCm};
    collect(segments, live, tracks, sectors & kAxialSectors, kMostSway * sway[kBend], road, hits);
    bend_towards_hits(fitter, hits, live, sway, tracks, scratch);
    const Floats gate = gate_for(tracks.circle);
    drop_strays(fitter, hits, tracks, live, kStrayGates * gate, scratch);
    math::LeastSquares<4, Floats> fit;
    for (const float widening : kFitGates) fitter.step(fit, hits, tracks, priors, widening * gate);
    // One block says little of the curvature, and so of z in the skewed layers. Most tracks come from the target.
    Floats change[4];
    found.sigma_curvature = sqrt(fit.variance(kBend));
    found.on_beam = pull_to_beam(model, fit, tracks.circle, change);
    return {moved(tracks.circle, change[kShift], change[kTurn], change[kBend]), tracks.t0 + change[kT0]};
  }

  HITWEAVE_FN Helices grow_stereo(const LaneSegments& segments, Mask live, const Fitter& fitter, const Tracks& tracks,
                                  Ints sectors, Mask on_beam, StereoHits& hits, Scratch& scratch) const {
    const Model& model = *work.model;
    constexpr float kHalfWidthCm = 0.6F;   // the circle is known better by now
    constexpr float kSkewletGates = 0.9F;  // narrow, so that the turns of a looper do not vote for each other
    const Road road{.rows = model.stereo_rows, .reach = kArcReach, .width = kHalfWidthCm, .sweep = model.stereo_sweep};
    collect(segments, live, tracks, sectors >> kSectors, 0.0F, road, hits);
    return {tracks, SkewletFinder(fitter, hits, tracks, scratch)
                        .best_climb(work, hits, live, perigee_of(model, tracks.circle), on_beam,
                                    kSkewletGates * gate_for(tracks.circle))};
  }

  /// These are in units of one hit's error.
  struct Errors {
    Floats curvature, tan_dip, axial_curvature;
  };

  HITWEAVE_FN void describe(int lane, const Helices& helices, const Errors& errors, FittedArc& arc) const {
    const bool has_z = arc.n_stereo > 0;
    // The fit knows nothing of scattering, but that shows in its chi2.
    const float scale = work.model->sigma * sqrt(max(arc.chi2 / to_float(max(arc.n_hits - kParameters, 2)), 1.0F));
    arc.circle = circle_of(helices.circle, lane);
    arc.z = has_z ? lane_of(helices.climb.z, lane) + work.model->z_middle : 0.0F;
    arc.tan_dip = has_z ? lane_of(helices.climb.tan_dip, lane) : 0.0F;
    arc.sigma_curvature = scale * lane_of(errors.curvature, lane);
    arc.axial_sigma_curvature = scale * lane_of(errors.axial_curvature, lane);
    arc.sigma_tan_dip = has_z ? scale * lane_of(errors.tan_dip, lane) : 0.0F;
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    constexpr float kT0LeewayNs = 40.0F;  // beyond what the pivot's drift allows
    const Model& model = *work.model;
    const int first = first_lane(items);
    LaneSegments segments{};
    for_each_lane(live, [&](int lane) {
      segments[lane] = work.segments + item_of(work.survivors, first + lane);
      prepare_bunch(work, segments[lane]->seed.pivot.bunch,
                    work.segments[item_of(work.survivors, max(first + lane - 1, 0))].seed.pivot.bunch,
                    {true, false, true});
    });
    const HelixFitter fitter(work);
    AxialHits axial(work);
    StereoHits stereo(work);
    AxialFinding found;
    const Priors& priors = found.priors;
    Scratch scratch;
    const Tracks tracks = grow_axial(segments, live, fitter, axial, found, scratch);
    Helices helices = grow_stereo(segments, live, fitter, tracks, found.sectors, found.on_beam, stereo, scratch);

    constexpr float kHelixGates[]{1.5F, 1.1F};  // the fit closes in on its hits
    const Floats gate = gate_for(helices.circle);
    HelixEquations fit;
    HelixFitter::update_paths(stereo, helices);
    fitter.gather(fit, axial, stereo, helices, priors, kHelixGates[0] * gate);
    HelixFitter::solve(fit, helices);
    fitter.gather(fit, axial, stereo, helices, priors, kHelixGates[1] * gate);
    HelixFitter::solve(fit, helices);
    const HitPicker picker(fitter, axial, stereo, helices, scratch);
    const Errors errors{sqrt(fit.variance(kBend)), sqrt(fit.variance(kDip)), found.sigma_curvature};
    Floats change[6];
    pull_to_beam(model, fit, helices.circle, change);
    helices.move(change);

    for_each_lane(live, [&](int lane) {
      const Pass& rules = model.passes[pass];
      Candidate& out = work.candidates[first + lane];
      FittedArc& arc = out.arc;
      picker.pick(axial, stereo, lane, lane_of(gate, lane), model.sigma, out);
      const float t0 = lane_of(helices.t0, lane);
      const bool is_timely = t0 > -fitter.curve.longest_ns - kT0LeewayNs && t0 < kT0LeewayNs;
      if (arc.n_hits < rules.min_hits || arc.score < rules.min_mean_score * to_float(arc.n_hits) || !is_timely) {
        arc.n_hits = 0;
        return;
      }
      describe(lane, helices, errors, arc);
      const Seed seed = segments[lane]->seed;
      const Surroundings around(work, seed.pivot);
      arc.drift_zero = is_stream(work) ? work.tick[around.row] * kFinePerTick + truncate(t0 * kFineTicksPerNs) : 0;
      arc.pivot = seed.pivot.entry;
      arc.bunch = seed.pivot.bunch;
      arc.claim = claim_of(2 * pass + 1, arc.score, around, seed.choice);
      for (int i = 0; i < arc.n_hits; ++i) atomic_max(work.claim[around.rows[out.hits[i].entry]], arc.claim);
    });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
