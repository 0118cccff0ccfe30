#pragma once

// Association by sector-rows: a circle thickened to a ring meets a row in at most two short runs of straws.

#include <cstdint>

#include "compute/kernel.hpp"
#include "stt/kernels/circle.hpp"
#include "stt/kernels/surroundings.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Runs of slots, each within one sector-row.
class Runs {
 public:
  /// Adds the wires of some rows of a sector, from one position along each to another.
  HITWEAVE_FN void add(const SectorRows& rows, int first_row, Mask wanted, Floats from_u, Floats to_u) {
    const Floats first_u = load(rows.first_u + first_row);
    const Floats slots_per_cm = load(rows.slots_per_cm + first_row);
    const auto slots_before = [&](Floats u) {
      return truncate(clamp((u - first_u) * slots_per_cm + 1.0F, Floats(0.0F), load(rows.n_slots + first_row)));
    };
    const Ints first = slots_before(from_u);
    const Ints end = slots_before(to_u);
    const Ints base = load(rows.first_slot + first_row);
    runs_.add(wanted && first < end, (base + first) * kMaxSlots + (base + end - 1));
  }

  [[nodiscard]] HITWEAVE_FN int count() const { return runs_.count; }

  template <int kRoom>
  HITWEAVE_FN void find(int run, const Surroundings& around, Found<kRoom>& found) const {
    around.find(runs_.entry[run] >> kSlotBits, runs_.entry[run] & (kMaxSlots - 1), found);
  }

 private:
  Found<48> runs_;
};

struct Road {
  Circle circle;
  RowRange rows;
  std::uint32_t sectors;  // a bit each
  float reach;            // the longest chord from the circle's point
  float width, flare;     // its half width, and the growth of that with half the squared chord
  float sweep;            // how much further along a row a wire may be at another z
};

/// The sectors that circles visit within `reach` of their points and within some depths, or pass by `margin`.
template <int kSteps>
HITWEAVE_FN Ints sectors_along(const Model& model, const Circles& circles, Floats reach, float least_depth,
                               float most_depth, float margin) {
  Mask visited[kSectors];
  for (Mask& own : visited) own = false;
  for (int step = -kSteps; step <= kSteps; ++step) {
    const Circles there = advanced(circles, reach * (to_float(step) / kSteps));
    Floats depths[kSectors];
    Floats depth = 0.0F;
    for (int sector = 0; sector < kSectors; ++sector) {
      depths[sector] = there.x * model.sector_cos[sector] + there.y * model.sector_sin[sector];
      depth = max(depth, depths[sector]);
    }
    const Mask inside = depth > least_depth && depth < most_depth;
    for (int sector = 0; sector < kSectors; ++sector)
      visited[sector] = visited[sector] || (inside && depths[sector] > depth - margin);
  }
  Ints sectors = 0;
  for (int sector = 0; sector < kSectors; ++sector) sectors += select(visited[sector], Ints(1 << sector), Ints(0));
  return sectors;
}

/// Adds a road's runs in one sector. Each row is crossed near the circle's point, and perhaps again beyond the apex.
HITWEAVE_FN void cross_rows(const Model& model, const Road& road, int sector, Runs& runs) {
  const Circle& circle = road.circle;
  const SectorRows& rows = model.rows[sector];
  const float cos = model.sector_cos[sector];
  const float sin = model.sector_sin[sector];
  const float depth = circle.x * cos + circle.y * sin;
  const float u = circle.y * cos - circle.x * sin;
  const float outward = circle.cos * cos + circle.sin * sin;
  const float sideways = circle.sin * cos - circle.cos * sin;
  const float bend = max(abs(circle.curvature), 1e-6F);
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
      const Floats incidence = sqrt(max(square_incidence, 1e-4F));
      const Floats near = 2.0F * offset / (outward + copy_sign(incidence, Floats(outward)));
      const Floats middle = crossing == 0 ? near : 2.0F * apex - near;
      const Floats width = min(road.width + 0.5F * road.flare * (gap * gap + middle * middle), 3.0F * road.width);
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
      runs.add(rows, first, wanted && count_from(first) < road.rows.end, u + from - margin, u + to + margin);
    }
  }
}

/// The hits on a road, sector by sector and layer by layer.
template <int kRoom>
HITWEAVE_FN void follow(const Surroundings& around, const Road& road, Found<kRoom>& found) {
  Runs runs;
  for (std::uint32_t sectors = road.sectors; sectors != 0; sectors &= sectors - 1)
    cross_rows(*around.work.model, road, lowest_bit(sectors), runs);
  for (int run = 0; run < runs.count(); ++run) runs.find(run, around, found);
}

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
