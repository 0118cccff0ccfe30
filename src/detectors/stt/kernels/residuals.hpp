#pragma once

#include <cstdint>

#include "detectors/straws/kernels/residuals.hpp"
#include "detectors/stt/kernels/join_arcs.hpp"
#include "detectors/stt/kernels/smoother.hpp"
#include "math/arc_tangent.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Tells the arcs of each reported track where their hits are among those of all tracks.
struct PlaceArcs {
  static constexpr const char* kName = "Residuals";
  Workspace work;

  HITWEAVE_FN void operator()(int rank) const {
    const straws::Placement placement = work.rows.of_mark[rank];
    if (placement.row < 0) return;
    const Arc& root = work.arcs[work.reported.in_time[rank].item];
    work.residuals.spans[placement.row] = {placement.first_hit, root.n_track_hits};
    int next = placement.first_hit;
    for_arcs_of(ArcsInTime{work}, root.rank, [&](const Arc& arc) {
      Arc& own = work.arcs[&arc - work.arcs];
      own.is_reported = true;
      own.first_track_hit = next;
      next += arc.n_hits;
    });
  }
};

/// One arc with its smoothed fit, against any straw.
struct SmoothedArc {
  const Workspace& work;
  const Arc& arc;
  Circle circle;
  float z, tan_dip;  // of the search's helix, with the fit's change
  float t0;          // after the search's

  struct Passing {
    float path, z;
    float from_helix;  // the wire's distance, to the left
    float z_slope;     // of that
  };

  [[nodiscard]] HITWEAVE_FN Passing passing(int slot) const {
    const Wire wire = work.wires[slot];
    const Skew skew = work.skews[slot];
    Passing own{0.0F, 0.0F, 0.0F, 0.0F};
    for (int round = 0; round < 4; ++round) {
      own.z = clamp(fused(tan_dip, own.path, z), -kFarthestZCm, kFarthestZCm);
      const Sight<float> seen = sight(circle, fused(own.z, skew.dx_dz, wire.x), fused(own.z, skew.dy_dz, wire.y));
      own.path = path_to(circle, seen);
      own.from_helix = seen.distance;
    }
    const Circle there = turned_on(circle, own.path);
    own.z_slope = less_product(skew.dy_dz * there.cos, skew.dx_dz, there.sin);
    return own;
  }

  /// `offset` is the track's, to the left of the helix. Distances in the plane are longer than those from a skewed
  /// wire.
  [[nodiscard]] HITWEAVE_FN straws::Crossing crossing(int slot, const Passing& at, int row, float offset,
                                                      float variance, bool is_on_track) const {
    const Model& model = *work.model;
    const int sector = work.tubes[slot].sector;
    const Circle there = turned_on(circle, at.path);
    const float outward = fused(there.cos, model.sector_cos[sector], there.sin * model.sector_sin[sector]);
    const float sideways = less_product(there.sin * model.sector_cos[sector], there.cos, model.sector_sin[sector]);
    const float left = copy_sign(1.0F, outward);  // along the row
    const float distance = left * (offset - at.from_helix) / (1.0F + 0.5F * square(at.z_slope * tan_dip));
    const bool has_fired = row != straws::kSilent;
    return {has_fired ? straws::name_of_row(work, row, work.bunches[arc.bunch].first_row) : straws::kSilent,
            slot,
            is_on_track,
            has_fired ? max(drift_at(drift_curve(work), time_of(row) - t0).radius, 0.0F) : 0.0F,
            distance,
            copy_sign(1.0F, distance),
            variance + square(model.sigma),
            at.z,
            math::arc_tangent(left * sideways, abs(outward))};
  }

  [[nodiscard]] HITWEAVE_FN float time_of(int row) const {
    return to_float(HitsAlong::word_of(work, arc, row) >> kSlotBits) * kNsPerTick;
  }

  /// The first of its own hits that passes a test, or kSilent.
  template <class Test>
  [[nodiscard]] HITWEAVE_FN int own_row(Test passes) const {
    const int* rows = BunchIndex(work, arc.bunch).rows;
    for (int i = 0; i < arc.n_hits; ++i) {
      if (const int row = rows[work.arc_hits[arc.first_hit + i].entry]; passes(row)) return row;
    }
    return straws::kSilent;
  }

  /// A straw's first hit within the drift time, whoever has it.
  [[nodiscard]] HITWEAVE_FN int any_row(int slot) const {
    constexpr float kLeewayNs = 12;
    const BunchIndex index(work, arc.bunch);
    const std::uint16_t* starts = index.group_starts + slot / kSlotsPerGroup;
    for (int entry = starts[0]; entry < starts[1]; ++entry) {
      const int row = index.rows[entry];
      const std::int64_t from_pivot = work.tick[row] - work.tick[index.rows[arc.pivot]];
      if (work.slot[row] != slot || max(from_pivot, -from_pivot) > work.model->coincidence) continue;
      if (time_of(row) > -kLeewayNs && time_of(row) < work.model->drift.longest_ns + kLeewayNs) return row;
    }
    return straws::kSilent;
  }

  /// With this, `follow` visits every slot on a road.
  template <class Visit>
  HITWEAVE_FN void in_slots(int first, int last, Visit& visit) const {
    for (int slot = first; slot <= last; ++slot) visit(slot);
  }
};

/// Fits each reported arc again with a smoother, and lists its hits and then the other straws that it crosses.
struct ArcResiduals {
  static constexpr const char* kName = "Residuals";
  static constexpr int kRoom = kMaxAxialHits + kMaxStereoHits;
  using Filter = DeviationFilter;
  Workspace work;

  /// The track at each hit, as an offset from the helix.
  struct Offsets {
    PerLane<float> path[kRoom], with_hit[kRoom], without_hit[kRoom], variance[kRoom];
  };

  /// A straw without a hit on the arc takes the offset of the nearest hit.
  HITWEAVE_FN void list_others(const SmoothedArc& own, const Offsets& offsets, int lane,
                               straws::CrossingList& list) const {
    constexpr float kBeyondEndsCm = 1;  // a layer
    constexpr float kMostOffsetCm = 0.3F;
    const Model& model = *work.model;
    const int n_hits = own.arc.n_hits;
    const auto visit = [&](int slot) {
      if (work.residuals.names[slot].id < 0) return;
      const SmoothedArc::Passing at = own.passing(slot);
      if (at.path > offsets.path[0][lane] + kBeyondEndsCm || at.path < offsets.path[n_hits - 1][lane] - kBeyondEndsCm ||
          at.z < work.skews[slot].z_low || at.z > work.skews[slot].z_high)
        return;
      int nearest = 0;
      for (int i = 1; i < n_hits; ++i)
        nearest = abs(offsets.path[i][lane] - at.path) < abs(offsets.path[nearest][lane] - at.path) ? i : nearest;
      const float offset = offsets.with_hit[nearest][lane];
      if (!(abs(offset - at.from_helix) < model.straw_radius) ||
          own.own_row([&](int row) { return work.slot[row] == slot; }) != straws::kSilent)
        return;
      list.add(own.crossing(slot, at, own.any_row(slot), offset, offsets.variance[nearest][lane], false));
    };
    Road road{
        own.circle, {0, model.outer_rows.end}, kAxialSectors, 2 * model.most_depth, model.straw_radius + kMostOffsetCm};
    follow(own, road, visit);
    if (own.arc.n_stereo < kHitsForDip) return;
    road.rows = model.stereo_rows;
    road.sweep = model.stereo_sweep;
    follow(own, road, visit);
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    PerLane<int> arcs;
    PerLane<int> hypotheses;
    for (int lane = 0; lane < kLanes; ++lane) {
      arcs[lane] = first_lane(items) + min(lane, count_true(live) - 1);
      hypotheses[lane] = best_fitting(work, work.arcs[arcs[lane]]);
    }
    const ArcHelices helix(work, arcs, hypotheses.get());
    const HitsAlong hits(work, arcs, helix);
    Filter filter(work, helix);
    Refit::Update updates[kRoom];
    Floats first_path;
    Refit{work, false}.filter_hits(hits, helix, Passage(*work.model, helix), filter, first_path,
                                   [&](int i, const Refit::Update& update) { updates[i] = update; });

    // The filter's final z and t0 are used for the whole arc.
    const Filter::Vector& last = filter.deviation;
    const Floats height = less_product(last[Filter::kHeight], last[Filter::kTanDip], first_path);
    Offsets offsets;
    DeviationSmoother smoother(helix);
    for (int i = hits.most - 1; i >= 0; --i) {
      const Floats path = hits.at(i).path;
      const DeviationSmoother::Estimates estimates = smoother.undo(updates[i]);
      const Floats others = fused(updates[i].by_height, fused(last[Filter::kTanDip], path, height),
                                  updates[i].by_time * last[Filter::kTime]);
      offsets.path[i].set(path);
      offsets.with_hit[i].set(estimates.with_hit - others);
      offsets.without_hit[i].set(estimates.without_hit - others);
      offsets.variance[i].set(estimates.variance);
      smoother.go_back(path - hits.at(max(i - 1, 0)).path);
    }

    for_each_lane(live, [&](int lane) {
      const Arc& arc = work.arcs[arcs[lane]];
      if (!arc.is_reported) return;
      const SmoothedArc own{work,
                            arc,
                            circle_of(helix.circle, lane),
                            lane_of(helix.z + height, lane),
                            lane_of(helix.tan_dip + last[Filter::kTanDip], lane),
                            lane_of(last[Filter::kTime], lane)};
      straws::CrossingList list(work.residuals, {arc.first_track_hit, arc.n_hits});
      for (int i = arc.n_hits - 1; i >= 0; --i) {
        const int word = hits.word(i, lane);
        const int slot = word & kVoidSlot;
        const int row = own.own_row([&](int other) { return HitsAlong::word_of(work, arc, other) == word; });
        list.add(
            own.crossing(slot, own.passing(slot), row, offsets.without_hit[i][lane], offsets.variance[i][lane], true));
      }
      list_others(own, offsets, lane, list);
      list.close();
    });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
