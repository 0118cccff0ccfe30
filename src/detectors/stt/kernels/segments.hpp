#pragma once

#include "detectors/stt/kernels/known_times.hpp"
#include "detectors/stt/kernels/tangents.hpp"
#include "detectors/stt/kernels/work_list.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Lays a circle through a seed's triplets and the origin, and collects the hits near it in the seed's block. It then
/// drops the origin from the fit, and finds the t0 and the side of each wire.
struct Segments {
  static constexpr const char* kName = "Segments";
  static constexpr int kRoom = 24;
  static constexpr float kLeastScore = 3.5F;  // four good hits, which is one more than a circle needs
  using Hits = RoadHits<kRoom>;
  Workspace work;
  int pass;

  /// The t0 to try are those of the known collisions that both pivots could come from. The remaining trials are spread
  /// over all times that the pivots allow.
  HITWEAVE_FN void choose_trials(const Surroundings& around, const Seed& seed, int lane, Starts& starts) const {
    constexpr float kLeewayNs = 6;
    constexpr float kApartNs = 8;  // the fit bridges less
    const float partner = around.time_of(seed.partner);
    const float earlier = min(partner, 0.0F);
    const float range = max(work.model->drift.longest_ns - abs(partner), 0.0F);
    int known = 0;
    if (knows_times(work)) {
      known_times(work, seed.pivot).between(earlier - range - kLeewayNs, earlier, kApartNs, [&](float t0) {
        starts.trials[known++][lane] = t0 + kUsualDelayNs;
        return known < starts.n_trials;
      });
    }
    starts.n_known[lane] = known;
    // Steps are finer just before the earlier pivot hit, where its radius changes fastest.
    constexpr float kLinearPart = 0.4F;
    for (int trial = known; trial < starts.n_trials; ++trial) {
      const float share = (to_float(trial - known) + 0.5F) / to_float(starts.n_trials - known);
      starts.trials[trial][lane] = earlier - range * (share * (kLinearPart + (1 - kLinearPart) * share));
    }
  }

  [[nodiscard]] HITWEAVE_FN Starts starts_of(int first, Mask live) const {
    Starts starts{};
    starts.circle.cos.set(Floats(1.0F));
    starts.half_chord.set(Floats(1.0F));
    starts.n_trials = is_stream(work) ? (knows_times(work) ? Starts::kInformedTrials : Starts::kMostTrials) : 1;
    starts.x[1].set(Floats(1.0F));
    for_each_lane(live, [&](int lane) {
      const Seed seed = starts.seed[lane] = item_of(work.seeds, first + lane);
      prepare_bunch(work, seed.pivot.bunch, item_of(work.seeds, max(first + lane - 1, 0)).pivot.bunch,
                    {true, true, true});
      const Surroundings around(work, seed.pivot);
      const int ends[2]{seed.pivot.entry, seed.partner};
      const Triplet a = work.triplets[around.row];
      const Triplet b = work.triplets[around.rows[seed.partner]];
      constexpr float kLeastChordCm = 1e-3F;
      const float chord = sqrt(square(b.x - a.x) + square(b.y - a.y)) + kLeastChordCm;
      const Target& beam = work.model->beam;
      const Wire from{a.x - beam.x, a.y - beam.y};
      const Wire to{b.x - beam.x, b.y - beam.y};
      const float to_origin = 2.0F * (from.x * to.y - from.y * to.x) /
                              (chord * sqrt(sum_of_squares(from.x, from.y) * sum_of_squares(to.x, to.y)));
      const Circle line{0.5F * (a.x + b.x), 0.5F * (a.y + b.y), (b.x - a.x) / chord, (b.y - a.y) / chord, 0.0F};
      const float curvature = work.model->gev_per_cm == 0.0F ? 0.0F : to_origin;
      starts.circle.set(lane, moved(line, -0.5F * curvature * square(0.5F * chord), 0.0F, curvature));
      starts.half_chord[lane] = 0.5F * chord;
      if (is_stream(work)) {
        choose_trials(around, seed, lane, starts);
      } else {
        starts.trials[0][lane] = -to_float(around.tick) * kNsPerTick;
      }
      for (int end = 0; end < 2; ++end) {
        starts.x[end][lane] = work.wires[around.slot_of(ends[end])].x;
        starts.y[end][lane] = work.wires[around.slot_of(ends[end])].y;
        starts.time[end][lane] = around.time_of(ends[end]);
      }
    });
    return starts;
  }

  HITWEAVE_FN void collect(Mask live, const Starts& starts, Hits& hits) const {
    const Model& model = *work.model;
    constexpr float kBeyondPivots = 2.2F;  // cm: two more straws
    constexpr float kWidth = 0.8F;         // cm to each side: a straw's radius, and the triplets' error
    const Floats reach = starts.half_chord.get() + kBeyondPivots;
    const Ints sectors = sectors_along<1>(model, starts.circle.get(), reach, 1.0F) & kAxialSectors;
    for_each_lane(live, [&](int lane) {
      Surroundings around(work, starts.seed[lane].pivot);
      around.narrow_to_pair_with(starts.seed[lane].partner);
      const bool is_inner = work.tubes[around.slot].layer < model.inner_rows.end;
      const Road road{starts.circle.get(lane),
                      is_inner ? model.inner_rows : model.outer_rows,
                      static_cast<std::uint32_t>(lane_of(sectors, lane)),
                      lane_of(reach, lane),
                      kWidth,
                      0.5F * abs(starts.circle.curvature[lane]),
                      0.0F};
      hits.collect(lane, around, road);
    });
    hits.look_up_wires();
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    const Model& model = *work.model;
    const int first = first_lane(items);
    const Starts starts = starts_of(first, live);
    Hits hits(work);
    collect(live, starts, hits);

    const Fitter fitter(work);
    Tracks tracks = Tangents(work, fitter, starts).best(hits);
    const Priors priors{0.5F * starts.circle.curvature.get(), curvature_weight(model, kUsualCurvature), tracks.t0,
                        select(starts.is_known(tracks.t0), Floats(kKnownT0Weight), Floats(0.0F))};
    math::LeastSquares<4, Floats> fit;
    constexpr float kWiderGate = 1.2F;              // as t0 and the sides are still being found
    constexpr float kFitGates[]{2.0F, 1.4F, 1.0F};  // the fit closes in on its hits
    const float gate = kWiderGate * hit_gate(work);
    for (const float widening : kFitGates) fitter.step(fit, hits, tracks, priors, widening * gate);

    Floats sway[4];
    fit.covariance_with(kBend, sway);
    const Floats scale = model.sigma / sqrt(sway[kBend]);
    PerLane<float> weights[kRoom];
    Floats score = 0.0F;
    for (int i = 0; i < hits.most; ++i) {
      const Sight<Floats> wire = hits.sight_of(i, tracks.circle);
      const Floats radius = drift_at(fitter.curve, hits.time(i) - tracks.t0).radius;
      const Floats weight =
          worth_of(fitter.curve, radius) * square(closeness(abs(wire.distance) - radius, 1.0F / gate));
      weights[i].set(weight);
      score += weight;
    }

    for_each_lane(
        live && score > max(kLeastScore, is_stream(work) ? model.passes[pass].in_stream.least_segment_score : 0.0F),
        [&](int lane) {
          Segment& segment = work.segments[atomic_add(work.counts->pass[pass].segments, 1)];
          segment.seed = starts.seed[lane];
          const Surroundings around(work, segment.seed.pivot);
          segment.circle = circle_of(tracks.circle, lane);
          segment.t0 = lane_of(tracks.t0, lane);
          for (int i = 0; i < 3; ++i) segment.sway[i] = lane_of(sway[i] * scale, lane);
          const std::uint64_t claim = claim_of(2 * pass, lane_of(score, lane), around, segment.seed.choice);
          int kept = 0;
          for (int i = 0; i < hits.count[lane] && kept < kMaxSegmentHits; ++i) {
            if (weights[i][lane] == 0.0F) continue;
            segment.entries[kept++] = hits.entry[i][lane];
            atomic_max(work.claim[around.rows[hits.entry[i][lane]]], claim);
          }
          segment.claim = claim;
          segment.n_hits = kept;
          segment.n_road_hits = hits.count[lane];
        });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
