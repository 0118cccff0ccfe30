#pragma once

#include <cstdint>

#include "detectors/stt/kernels/sector_rows.hpp"
#include "detectors/stt/kernels/work_list.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Seeds for what has no pivots: tracks that run along the rows, end within a block, or have lost straws to others. Any
/// axial hit is paired with one a few straws away in any direction, if more hits lie along the line between them.
struct LooseSeeds {
  static constexpr const char* kName = "Seeds";
  Workspace work;
  int pass;

  static constexpr int kRoom = 24;
  static constexpr float kReachCm = 4.2F;        // four straws in a row
  static constexpr float kLeastApartCm = 2.4F;   // nearer hits give no direction
  static constexpr float kHalfWidthCm = 0.9F;    // of the road between two wires
  static constexpr float kLeastPromise = 1.0F;   // about two hits near the line
  static constexpr float kPromisePerCm = 0.01F;  // among equals the longer seed is better

  /// The hits in the pivot's own row and in the next ones of its block.
  HITWEAVE_FN void collect(const Surroundings& around, HitList<kRoom>& found) const {
    const Model& model = *work.model;
    const Straw& pivot = work.tubes[around.slot];
    const Wire from = work.wires[around.slot];
    const int own_row = model.row_of_layer[pivot.layer];
    const int end_row = own_row < model.inner_rows.end ? model.inner_rows.end : model.outer_rows.end;
    const float own_u = from.y * model.sector_cos[pivot.sector] - from.x * model.sector_sin[pivot.sector];
    const int beside = (pivot.sector + (own_u < 0.0F ? kSectors - 1 : 1)) % kSectors;
    for (int side = 0; side < 2; ++side) {
      const int sector = side == 0 ? pivot.sector : beside;
      const float depth = from.x * model.sector_cos[sector] + from.y * model.sector_sin[sector];
      const float u = from.y * model.sector_cos[sector] - from.x * model.sector_sin[sector];
      for (int first = own_row; first < end_row; first += kLanes) {
        const Floats room = square(kReachCm) - square(load(model.rows[sector].depth + first) - depth);
        const Floats half = sqrt(max(room, 0.0F));
        in_rows(around, model.rows[sector], first, room > 0.0F && count_from(first) < end_row, u - half, u + half,
                found);
      }
    }
  }

  HITWEAVE_FN void operator()(int item) const {
    const Pivot pivot = work.pivots[item];
    prepare_bunch(work, pivot.bunch, work.pivots[max(item - 1, 0)].bunch, {true, true, false});
    const Surroundings around(work, pivot);
    HitList<kRoom>::Room entries;
    HitList<kRoom>::Room words;
    HitList<kRoom> found{entries, words};
    collect(around, found);

    float x[kRoom];
    float y[kRoom];
    for (int i = 0; i < found.count; ++i) {
      x[i] = work.wires[words[i] & kVoidSlot].x - work.wires[around.slot].x;
      y[i] = work.wires[words[i] & kVoidSlot].y - work.wires[around.slot].y;
    }
    float best = kLeastPromise;
    int partner = -1;
    for (int far = 0; far < found.count; ++far) {
      const float squared = sum_of_squares(x[far], y[far]);
      // Each pair is tried from the end that has the lower slot.
      if (squared < square(kLeastApartCm) || (words[far] & kVoidSlot) < around.slot) continue;
      if (work.triplets[around.rows[entries[far]]].hits == 0) continue;
      const float per_road = 1.0F / (squared * square(kHalfWidthCm));
      float promise = kPromisePerCm * sqrt(squared);
      for (int i = 0; i < found.count; ++i) {
        const float along = x[i] * x[far] + y[i] * y[far];
        const float nearness = 1.0F - square(x[i] * y[far] - y[i] * x[far]) * per_road;
        const int apart = (words[i] >> kSlotBits) - (words[far] >> kSlotBits);
        const bool is_between = along > 0.0F && along < squared && max(apart, -apart) < work.model->coincidence;
        promise += is_between && i != far ? max(nearness, 0.0F) : 0.0F;
      }
      partner = promise > best ? far : partner;
      best = max(best, promise);
    }
    if (partner >= 0) push(work.seeds, found.count, {pivot, 0, static_cast<std::uint16_t>(entries[partner])});
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
