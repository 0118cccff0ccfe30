#pragma once

// Collects the hits along a circle. A sector-row is the straight row of straws that one layer has in one sector. A
// circle's road meets such a row in at most two short runs of straws, so only those are looked up.

#include <cstdint>

#include "detectors/stt/kernels/circle.hpp"
#include "detectors/stt/kernels/surroundings.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Visits the hits in some rows of a sector, a lane each, from one position along the row to another.
template <class Around, class Visit>
HITWEAVE_FN void in_rows(const Around& around, const SectorRows& rows, int first_row, Mask wanted, Floats from_u,
                         Floats to_u, Visit& visit) {
  const Floats first_u = load(rows.first_u + first_row);
  const Floats slots_per_cm = load(rows.slots_per_cm + first_row);
  const auto slot_after = [&](Floats u) {
    return load(rows.first_slot + first_row) +
           truncate(clamp((u - first_u) * slots_per_cm + 1.0F, Floats(0.0F), load(rows.n_slots + first_row)));
  };
  PerLane<int> first;
  PerLane<int> end;
  first.set(slot_after(from_u));
  end.set(slot_after(to_u));
  for_each_lane(wanted && first.get() < end.get(),
                [&](int lane) { around.in_slots(first[lane], end[lane] - 1, visit); });
}

struct Road {
  Circle circle{};
  RowRange rows{};
  std::uint32_t sectors = 0;   // a bit each
  float reach = 0;             // the longest chord from the circle's point
  float width = 0, flare = 0;  // its half width, and the growth of that with half the squared chord
  float sweep = 0;             // how much further along a row a wire may be at another z
};

/// A point's distance from the beam, as the rows of its sector count it.
template <class Number>
HITWEAVE_FN Number depth_of(const Model& model, Number x, Number y) {
  Number depth = 0.0F;
  for (int sector = 0; sector < kSectors; ++sector)
    depth = max(depth, fused(x, model.sector_cos[sector], y * model.sector_sin[sector]));
  return depth;
}

/// The sectors that circles visit within `reach` of their points, or pass by `margin`: a bit each for the axial rows,
/// and above those for the skewed ones.
template <int kSteps>
HITWEAVE_FN Ints sectors_along(const Model& model, const Circles& circles, Floats reach, float margin) {
  constexpr float kDepthMargin = 3.0F;  // cm: half the way between two points
  Ints sectors = 0;
  for (int step = -kSteps; step <= kSteps; ++step) {
    const Circles there = advanced(circles, reach * (to_float(step) / kSteps));
    Floats depths[kSectors];
    Floats depth = 0.0F;
    for (int sector = 0; sector < kSectors; ++sector) {
      depths[sector] = fused(there.x, model.sector_cos[sector], there.y * model.sector_sin[sector]);
      depth = max(depth, depths[sector]);
    }
    Ints own = 0;
    for (int sector = 0; sector < kSectors; ++sector)
      own += select(depths[sector] > depth - margin, Ints(1 << sector), Ints(0));
    const auto within = [&](float least, float most) {
      return depth > least - kDepthMargin && depth < most + kDepthMargin;
    };
    sectors = sectors | select(within(model.least_depth, model.most_depth), own, Ints(0)) |
              select(within(model.least_stereo_depth, model.most_stereo_depth), own * (1 << kSectors), Ints(0));
  }
  return sectors;
}
inline constexpr int kAxialSectors = (1 << kSectors) - 1;

/// Visits a road's hits in one sector. Each row is crossed near the circle's point, and perhaps again beyond the apex.
template <class Around, class Visit>
HITWEAVE_FN void cross_rows(const Around& around, const Road& road, int sector, Visit& visit) {
  constexpr float kLeastIncidence = 0.01F;  // the cosine to the rows' normal
  constexpr float kMostFlare = 3;           // times the road's own width
  const Model& model = *around.work.model;
  const Circle& circle = road.circle;
  const SectorRows& rows = model.rows[sector];
  const float cos = model.sector_cos[sector];
  const float sin = model.sector_sin[sector];
  const float depth = circle.x * cos + circle.y * sin;
  const float u = circle.y * cos - circle.x * sin;
  const float outward = circle.cos * cos + circle.sin * sin;
  const float sideways = circle.sin * cos - circle.cos * sin;
  const float bend = max(abs(circle.curvature), kLeastCurvature);
  const float curvature = copy_sign(bend, circle.curvature);
  const float radius = 1.0F / bend;
  const float apex = outward / curvature;
  const float margin = road.sweep + model.slack;
  for (int crossing = 0; crossing < (abs(apex) < road.reach ? 2 : 1); ++crossing) {
    for (int first = road.rows.first; first < road.rows.end; first += kLanes) {
      const Floats gap = load(rows.depth + first) - depth;
      const Floats offset = gap * (sideways + 0.5F * curvature * gap);
      const Floats square_incidence = outward * outward - 2.0F * curvature * offset;
      const Floats room = square(road.reach) - gap * gap;
      const Floats incidence = sqrt(max(square_incidence, square(kLeastIncidence)));
      const Floats near = 2.0F * offset / (outward + copy_sign(incidence, Floats(outward)));
      const Floats middle = crossing == 0 ? near : 2.0F * apex - near;
      const Floats width = min(road.width + 0.5F * road.flare * (gap * gap + middle * middle), kMostFlare * road.width);
      const Floats half = min(width / incidence, incidence * radius - margin - model.slack);
      Floats from = middle - half;
      Floats to = middle + half;
      Mask wanted = middle * middle < room;

      // Where the two runs would touch, one run spans both.
      const Mask grazes = square_incidence < bend * (4.0F * road.width + 2.0F * margin * incidence);
      const Floats square_span = square_incidence + 2.0F * bend * road.width;
      if (crossing == 0 && any(grazes && square_span > 0.0F)) {
        const Floats span = sqrt(max(square_span, 0.0F)) * radius;
        const Floats limit = sqrt(max(room, 0.0F));
        from = select(grazes, max(apex - span, -limit), from);
        to = select(grazes, min(apex + span, limit), to);
        wanted = (grazes && from < to) || (!grazes && wanted);
      } else {
        wanted = wanted && !grazes;
      }
      in_rows(around, rows, first, wanted && count_from(first) < road.rows.end, u + from - margin, u + to + margin,
              visit);
    }
  }
}

/// Visits the hits on a road, sector by sector and layer by layer. `Around` is `Surroundings`, or has its `in_slots`.
template <class Around, class Visit>
HITWEAVE_FN void follow(const Around& around, const Road& road, Visit&& visit) {
  for (std::uint32_t sectors = road.sectors; sectors != 0; sectors &= sectors - 1)
    cross_rows(around, road, lowest_bit(sectors), visit);
}

/// Stands in for the surroundings on a GPU, and only notes the runs of straws. Its threads have few hits in each run,
/// and not in the same ones, so they stay together best in one loop over all hits of all runs.
class Runs {
 public:
  static constexpr int kRoom = 48;
  using Room = std::uint32_t[kRoom + 1];
  const Workspace& work;

  HITWEAVE_FN Runs(const Surroundings& around, Room& slots, Room& entries)
      : work(around.work), around_(around), slots_(slots), entries_(entries) {}

  template <class Visit>
  HITWEAVE_FN void in_slots(int first, int last, Visit& visit) const {
    if (count_ == kRoom) visit_all(visit);
    slots_[count_++] = first | last << 16;
  }

  template <class Visit>
  HITWEAVE_FN void visit_all(Visit& visit) const {
    int lit = 0;
    for (int i = 0; i < count_; ++i) {
      const std::uint32_t slots = slots_[i];
      const std::uint32_t begin = around_.group_starts[(slots & 0xFFFF) / kSlotsPerGroup];
      const std::uint32_t end = around_.group_starts[(slots >> 16) / kSlotsPerGroup + 1];
      slots_[lit] = slots;
      entries_[lit] = begin | end << 16;
      lit += begin < end ? 1 : 0;
    }
    count_ = 0;
    slots_[lit] = entries_[lit] = 0;

    std::uint32_t slots = slots_[0];
    std::uint32_t entries = entries_[0];
    for (int run = 0; run < lit;) {
      const auto next = static_cast<int>(entries & 0xFFFF);
      const auto end = static_cast<int>(entries++ >> 16);
      around_.look_at(next, end, static_cast<int>(slots & 0xFFFF), static_cast<int>(slots >> 16), visit);
      if (next + 1 < end) continue;
      slots = slots_[++run];
      entries = entries_[run];
    }
  }

 private:
  const Surroundings& around_;
  std::uint32_t *slots_, *entries_;
  mutable int count_ = 0;
};

/// Runs `search(index)`, which hands that `index` runs of straws and `visit`. All hits are visited by the end.
template <class Visit, class Search>
HITWEAVE_FN void in_runs(const Surroundings& around, Visit& visit, Search search) {
  if constexpr (kOnGpu) {
    Runs::Room slots;
    Runs::Room entries;
    const Runs runs(around, slots, entries);
    search(runs);
    runs.visit_all(visit);
  } else {
    search(around);
  }
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
