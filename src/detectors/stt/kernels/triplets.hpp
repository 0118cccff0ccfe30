#pragma once

#include "detectors/stt/kernels/check_hits.hpp"
#include "detectors/stt/kernels/surroundings.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Strikes the hits that are taken from the index. Then finds the centre of mass of each hit in a pivot layer and its
/// lit neighbours.
struct Triplets {
  static constexpr const char* kName = "Triplets";
  static constexpr int kThreads = 128;
  static constexpr int kRegisters = 40;
  struct Shared {};
  Workspace work;
  int pass;

  [[nodiscard]] HITWEAVE_FN Triplet triplet_of(const Surroundings& around) const {
    const Straw& straw = work.tubes[around.slot];
    Wire sum = work.wires[around.slot];
    int hits = 1;
    int all = 0;
    for (const int slot : straw.neighbours) {
      if (slot < 0) break;
      const int own = around.hits_in(slot);
      const int lit = min(own, 1);
      all += own;
      sum = {sum.x + to_float(lit) * work.wires[slot].x, sum.y + to_float(lit) * work.wires[slot].y};
      hits += lit;
    }
    // Where a looper's turns pile up, a stream has too many ways to fit them. Its track is found elsewhere.
    if (is_stream(work) && all > work.model->passes[pass].most_neighbours) return {};
    // A masked straw is no missed hit.
    const bool is_enough = hits + straw.masked_neighbours >= work.model->passes[pass].min_triplet_hits;
    return {sum.x / to_float(hits), sum.y / to_float(hits), is_enough ? hits : 0};
  }

  /// Whether nearly all of a layer fired at once, as in a spark or a beam loss.
  [[nodiscard]] HITWEAVE_FN bool is_blinded(const Surroundings& around, int layer, int layer_entries) const {
    const int first = work.model->first_slot[layer];
    const int last = work.model->first_slot[layer + 1] - 1;
    constexpr float kBlindShare = 0.875F;  // of its straws, which no tracks light
    constexpr int kLeastBlindStraws = 24;  // for a layer that is mostly masked
    const int limit = max(truncate(kBlindShare * to_float(work.model->layer_straws[layer])), kLeastBlindStraws);
    if (layer_entries < limit) return false;
    int lit = 0;
    int previous = -1;
    around.in_slots(first, last, [&](Mask wanted, Ints /*entries*/, Ints words) {
      for_each_lane(wanted, [&](int lane) {
        const int slot = lane_of(words, lane) & kVoidSlot;
        lit += slot != previous ? 1 : 0;
        previous = slot;
      });
    });
    return lit >= limit;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    const Model& model = *work.model;
    const BunchHeader& header = work.bunches[bunch];
    const BunchIndex index(work, bunch);
    const std::uint16_t* starts = index.group_starts;
    prepare_bunch(work, min(bunch + 1, work.n_bunches - 1), bunch, {true, true, false});
    team.for_each(starts[work.n_groups],
                  [&](int i) { index.words[i] |= work.state[index.rows[i]] == straws::kFree ? 0 : kVoidSlot; });
    for (std::uint32_t layers = model.passes[pass].pivot_layers; layers != 0; layers &= layers - 1) {
      const int layer = lowest_bit(layers);
      const int first = starts[model.first_slot[layer] / kSlotsPerGroup];
      const int count = starts[model.first_slot[layer + 1] / kSlotsPerGroup] - first;
      team.for_each(count, [&](int i) {
        const int row = index.rows[first + i];
        if (row < header.first_row || row >= header.last_row || index.slot_of(first + i) == kVoidSlot) return;
        const Surroundings around(work, {bunch, first + i});
        if (is_blinded(around, layer, count)) {
          work.triplets[row] = {};
          // What a later pass sees depends on the neighbouring bunches, which a slice of a stream may lack.
          if (pass == 0 || !is_stream(work)) atomic_or(work.bunches[bunch].is_given_up, 1U);
          if (straws::Tally* tally = straws::tally_of(work, bunch, row)) atomic_or(tally->status, status::kTooComplex);
          return;
        }
        work.triplets[row] = triplet_of(around);
        const bool skips = is_stream(work) && work.model->passes[pass].in_stream.skips_neighbours && around.slot > 0 &&
                           around.hits_in(around.slot - 1) > 0;
        if (!skips && work.triplets[row].hits > 0 && model.passes[pass].partner[layer] >= 0)
          work.pivots[atomic_add(work.counts->pass[pass].pivots, 1)] = {bunch, first + i};
      });
    }
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
