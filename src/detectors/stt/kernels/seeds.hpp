#pragma once

#include <cstdint>

#include "detectors/stt/kernels/sector_rows.hpp"
#include "detectors/stt/kernels/work_list.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// The hits that a track through a triplet could have left in the layers up to the next pivot layer.
class Fan {
 public:
  static constexpr int kRoom = 32;

  HITWEAVE_FN Fan(const Surroundings& around, const Triplet& from, int far_layer, float longest_secant) {
    const Workspace& work = around.work;
    const Model& model = *work.model;
    const Straw& pivot = work.tubes[around.slot];
    const int own_row = model.row_of_layer[pivot.layer];
    const int far_row = model.row_of_layer[far_layer];
    const float own_u = from.y * model.sector_cos[pivot.sector] - from.x * model.sector_sin[pivot.sector];
    const int beside = (pivot.sector + (own_u < 0.0F ? kSectors - 1 : 1)) % kSectors;
    const SectorRows& home = model.rows[pivot.sector];
    HitList<kRoom> found{entries, words_};
    for (int side = 0; side < 2; ++side) {
      const int sector = side == 0 ? pivot.sector : beside;
      const float depth = from.x * model.sector_cos[sector] + from.y * model.sector_sin[sector];
      const float u = from.y * model.sector_cos[sector] - from.x * model.sector_sin[sector];
      for (int first = own_row + 1; first <= far_row; first += kLanes) {
        const Floats reach = longest_secant * (load(home.depth + first) - home.depth[own_row]);
        const Floats room = reach * reach - square(load(model.rows[sector].depth + first) - depth);
        const Floats half = sqrt(max(room, 0.0F));
        in_rows(around, model.rows[sector], first, room > 0.0F && count_from(first) < far_row + 1, u - half, u + half,
                found);
      }
    }
    count = found.count;
    for (std::uint32_t& hits : in_layer_) hits = 0;
    for (int i = 0; i < found.count; ++i) {
      const int slot = words_[i] & kVoidSlot;
      x_[i] = work.wires[slot].x - from.x;
      y_[i] = work.wires[slot].y - from.y;
      in_layer_[far_layer - work.tubes[slot].layer] |= 1U << i;
    }
    if constexpr (kLanes > 1) {
      store(x_ + found.count, Floats(0.0F));
      store(y_ + found.count, Floats(0.0F));
      store(words_ + found.count, Ints(0));
    }
    layers_between_ = far_layer - pivot.layer - 1;
  }

  [[nodiscard]] HITWEAVE_FN std::uint32_t in_far_layer() const { return in_layer_[0]; }

  /// How well the layers on the way to a triplet are lit, by hits in time with both: a point for each of three
  /// widths of the road. 0 if more than one layer is dark.
  [[nodiscard]] HITWEAVE_FN int promise(const Model& model, int far_hit, float dx, float dy) const {
    const float length = sqrt(dx * dx + dy * dy);
    constexpr float kWideCm = 0.85F, kMiddleCm = 0.6F, kNarrowCm = 0.35F;  // around a straw's radius
    const float widths[3]{kWideCm * length, kMiddleCm * length, kNarrowCm * length};
    std::uint32_t within[3]{};
    for (int first = 0; first < count; first += kLanes) {
      const Floats off = abs(load(x_ + first) * dy - load(y_ + first) * dx);
      const Ints apart = (load(words_ + first) >> kSlotBits) - (words_[far_hit] >> kSlotBits);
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

  HitList<kRoom>::Room entries;
  int count;

 private:
  float x_[kRoom + kLanes], y_[kRoom + kLanes];
  HitList<kRoom>::Room words_;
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
    prepare_bunch(work, pivot.bunch, work.pivots[max(item - 1, 0)].bunch, {true, true, false});
    const Surroundings around(work, pivot);
    const Triplet own = work.triplets[around.row];
    const Fan fan(around, own, rules.partner[work.tubes[around.slot].layer], rules.longest_secant);

    // Among equally promising ones the nearer goes first.
    constexpr int kDistances = 256;         // squared, in cm^2
    constexpr float kRunnerUpShare = 0.8F;  // of the best one's promise
    int first = 0;
    int second = 0;
    for (std::uint32_t hits = fan.in_far_layer(); hits != 0; hits &= hits - 1) {
      const int hit = lowest_bit(hits);
      const Triplet far = work.triplets[around.rows[fan.entries[hit]]];
      if (far.hits == 0) continue;
      const float dx = far.x - own.x;
      const float dy = far.y - own.y;
      const int promise = fan.promise(model, hit, dx, dy);
      const int choice =
          ((promise + 1) * kDistances - 1 - truncate(min(dx * dx + dy * dy, kDistances - 1.0F))) * Fan::kRoom + hit;
      second = max(second, min(first, choice));
      first = max(first, choice);
    }
    const auto promise_of = [](int choice) { return choice / (kDistances * Fan::kRoom); };
    if (promise_of(first) == 0) return;
    const int layers = rules.partner[work.tubes[around.slot].layer] - work.tubes[around.slot].layer;
    const int load = fan.count - layers;
    const auto partner_of = [&](int choice) { return static_cast<std::uint16_t>(fan.entries[choice % Fan::kRoom]); };
    push(work.seeds, load, {pivot, 0, partner_of(first)});
    if ((!is_stream(work) || rules.in_stream.has_runner_up) &&
        to_float(promise_of(second)) > kRunnerUpShare * to_float(promise_of(first)))
      push(work.seeds, load, {pivot, 1, partner_of(second)});
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
