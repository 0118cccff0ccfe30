#pragma once

#include <cstdint>

#include "compute/kernel.hpp"
#include "stt/kernels/sector_rows.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// The hits that a track through a triplet could have left in the layers up to the next pivot layer.
class Fan {
 public:
  static constexpr int kRoom = 32;

  HITWEAVE_FN Fan(const Surroundings& around, const Triplet& from, int far_layer, float longest_secant) {
    const Workspace& work = around.work;
    const Model& model = *work.model;
    const Straw& pivot = work.straws[around.slot];
    const int own_row = model.row_of_layer[pivot.layer];
    const int far_row = model.row_of_layer[far_layer];
    const float own_u = from.y * model.sector_cos[pivot.sector] - from.x * model.sector_sin[pivot.sector];
    const int beside = (pivot.sector + (own_u < 0.0F ? kSectors - 1 : 1)) % kSectors;
    const SectorRows& home = model.rows[pivot.sector];
    Runs runs;
    for (int side = 0; side < 2; ++side) {
      const int sector = side == 0 ? pivot.sector : beside;
      const float depth = from.x * model.sector_cos[sector] + from.y * model.sector_sin[sector];
      const float u = from.y * model.sector_cos[sector] - from.x * model.sector_sin[sector];
      for (int first = own_row + 1; first <= far_row; first += kLanes) {
        const Floats reach = longest_secant * (load(home.depth + first) - home.depth[own_row]);
        const Floats room = reach * reach - square(load(model.rows[sector].depth + first) - depth);
        const Floats half = sqrt(max(room, 0.0F));
        runs.add(model.rows[sector], first, room > 0.0F && count_from(first) < far_row + 1, u - half, u + half);
      }
    }
    for (int run = 0; run < runs.count(); ++run) runs.find(run, around, found);
    for (std::uint32_t& hits : in_layer_) hits = 0;
    for (int i = 0; i < found.count; ++i) {
      const int slot = around.slots[found.entry[i]];
      x_[i] = work.wires[slot].x - from.x;
      y_[i] = work.wires[slot].y - from.y;
      ticks_[i] = around.ticks_to(found.entry[i]);
      in_layer_[far_layer - work.straws[slot].layer] |= 1U << i;
    }
    store(x_ + found.count, Floats(0.0F));
    store(y_ + found.count, Floats(0.0F));
    store(ticks_ + found.count, Ints(0));
    layers_between_ = far_layer - pivot.layer - 1;
  }

  [[nodiscard]] HITWEAVE_FN std::uint32_t in_far_layer() const { return in_layer_[0]; }

  /// How well the layers on the way to a triplet are lit, by hits in time with both: a point for each of three
  /// widths of the road. 0 if more than one layer is dark.
  [[nodiscard]] HITWEAVE_FN int promise(const Model& model, int far_hit, float dx, float dy) const {
    const float length = sqrt(dx * dx + dy * dy);
    const float widths[3]{0.85F * length, 0.6F * length, 0.35F * length};
    std::uint32_t within[3]{};
    for (int first = 0; first < found.count; first += kLanes) {
      const Floats off = abs(load(x_ + first) * dy - load(y_ + first) * dx);
      const Ints apart = load(ticks_ + first) - ticks_[far_hit];
      const Mask in_time = apart < model.coincidence && apart > -model.coincidence;
      for (int i = 0; i < 3; ++i) within[i] |= lane_bits(in_time && off < widths[i]) << first;
    }
    int lit = 0;
    int score = 0;
    for (int layer = 1; layer <= layers_between_; ++layer) {
      lit += (within[0] & in_layer_[layer]) != 0 ? 1 : 0;
      for (const std::uint32_t hits : within) score += (hits & in_layer_[layer]) != 0 ? 1 : 0;
    }
    return lit + 1 >= layers_between_ ? score : 0;
  }

  Found<kRoom> found;

 private:
  float x_[kRoom + kLanes], y_[kRoom + kLanes];
  int ticks_[kRoom + kLanes];
  std::uint32_t in_layer_[kMostPivotGap];  // a bit for each hit, counting layers back from the far one
  int layers_between_;
};

/// Pairs a triplet with the most promising ones of a pivot layer further out in the same block.
struct Seeds {
  static constexpr const char* kName = "Seeds";
  Workspace work;
  int pass;

  HITWEAVE_FN void operator()(int item) const {
    const Model& model = *work.model;
    const Pass& rules = model.passes[pass];
    const Pivot pivot = work.pivots[item];
    const Surroundings around(work, pivot);
    const Triplet own = work.triplets[around.row];
    const Fan fan(around, own, rules.partner[work.straws[around.slot].layer], rules.longest_secant);

    // Among equally promising ones the nearer goes first.
    int first = 0;
    int second = 0;
    for (std::uint32_t hits = fan.in_far_layer(); hits != 0; hits &= hits - 1) {
      const int hit = lowest_bit(hits);
      const Triplet far = work.triplets[around.rows[fan.found.entry[hit]]];
      const float dx = far.x - own.x;
      const float dy = far.y - own.y;
      const int promise = far.hits > 0 ? fan.promise(model, hit, dx, dy) : 0;
      const int choice = (promise * 256 + 255 - min(truncate(dx * dx + dy * dy), 255)) * Fan::kRoom + hit;
      second = max(second, min(first, choice));
      first = max(first, choice);
    }
    const auto promise_of = [](int choice) { return choice / (256 * Fan::kRoom); };
    if (promise_of(first) == 0) return;
    const int seeds = 5 * promise_of(second) > 4 * promise_of(first) ? 2 : 1;
    Seed* out = work.seeds + atomic_add(work.counts->pass[pass].seeds, seeds);
    out[0] = {pivot, 0, static_cast<std::uint16_t>(fan.found.entry[first % Fan::kRoom])};
    if (seeds == 2) out[1] = {pivot, 1, static_cast<std::uint16_t>(fan.found.entry[second % Fan::kRoom])};
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
