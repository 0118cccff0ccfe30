#pragma once

#include "detectors/stt/kernels/check_hits.hpp"
#include "detectors/stt/kernels/surroundings.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Removes from the index the hits that tracks have taken. Then finds the centre of mass of each hit in a pivot layer
/// and its lit neighbours.
struct Triplets {
  static constexpr const char* kName = "Triplets";
  static constexpr int kThreads = 128;
  static constexpr int kRegisters = 40;
  struct Shared {
    int before[kLayers + 1];  // the hits of the pivot layers before each
    bool may_be_blinded[kLayers];
  };
  Workspace work;
  int pass;

  [[nodiscard]] HITWEAVE_FN Triplet triplet_of(const Surroundings& around) const {
    const Straw& straw = work.tubes[around.slot];
    Wire sum = work.wires[around.slot];
    int hits = 1;
    int all = 0;
    const auto add = [&](int slot, int own) {
      const int lit = min(own, 1);
      all += own;
      sum = {sum.x + to_float(lit) * work.wires[slot].x, sum.y + to_float(lit) * work.wires[slot].y};
      hits += lit;
    };
    // Most neighbours come in pairs that one look at the index finds.
    for (int i = 0; i < kNeighbours && straw.neighbours[i] >= 0; ++i) {
      const int first = straw.neighbours[i];
      const int next = i + 1 < kNeighbours ? straw.neighbours[i + 1] : -1;
      const int last = next > first && next <= first + 2 ? next : first;
      int in_first = 0;
      int in_last = 0;
      around.in_slots(first, last, [&](Mask wanted, Ints /*entries*/, Ints words) {
        in_first += count_true(wanted && (words & kVoidSlot) == first);
        in_last += count_true(wanted && (words & kVoidSlot) == last);
      });
      add(first, in_first);
      if (last == first) continue;
      add(last, in_last);
      ++i;
    }
    // Where a looper's turns pile up, a stream has too many ways to fit them. Its track is found elsewhere.
    if (is_stream(work) && all > work.model->passes[pass].most_neighbours) return {};
    // A masked straw does not count as a missing hit.
    const bool is_enough = hits + straw.masked_neighbours >= work.model->passes[pass].min_triplet_hits;
    return {sum.x / to_float(hits), sum.y / to_float(hits), is_enough ? hits : 0};
  }

  /// Tracks alone never fire this many straws of a layer at once.
  [[nodiscard]] HITWEAVE_FN int blinding_straws(int layer) const {
    constexpr float kBlindShare = 0.875F;
    constexpr int kLeastBlindStraws = 24;  // for a layer that is mostly masked
    return max(truncate(kBlindShare * to_float(work.model->layer_straws[layer])), kLeastBlindStraws);
  }

  /// Whether that many fire in the whole bunch.
  [[nodiscard]] HITWEAVE_FN bool may_be_blinded(const BunchIndex& index, int layer, int first, int end) const {
    if (end - first < blinding_straws(layer)) return false;
    int lit = 1;
    for (int entry = first + 1; entry < end; ++entry)
      lit += work.slot[index.rows[entry]] != work.slot[index.rows[entry - 1]] ? 1 : 0;
    return lit >= blinding_straws(layer);
  }

  /// Whether nearly all of a layer fired at once, as in a spark or a beam loss.
  [[nodiscard]] HITWEAVE_FN bool is_blinded(const Surroundings& around, int layer) const {
    const int first = work.model->first_slot[layer];
    const int last = work.model->first_slot[layer + 1] - 1;
    int lit = 0;
    int previous = -1;
    around.in_slots(first, last, [&](Mask wanted, Ints /*entries*/, Ints words) {
      for_each_lane(wanted, [&](int lane) {
        const int slot = lane_of(words, lane) & kVoidSlot;
        lit += slot != previous ? 1 : 0;
        previous = slot;
      });
    });
    return lit >= blinding_straws(layer);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int bunch) const {
    const Model& model = *work.model;
    const BunchHeader& header = work.bunches[bunch];
    const BunchIndex index(work, bunch);
    const std::uint16_t* starts = index.group_starts;
    prepare_bunch(work, min(bunch + 1, work.n_bunches - 1), bunch, {true, true, false});
    team.for_each(starts[work.n_groups],
                  [&](int i) { index.words[i] |= work.state[index.rows[i]] == straws::kFree ? 0 : kVoidSlot; });
    const auto first_of = [&](int layer) -> int { return starts[model.first_slot[layer] / kSlotsPerGroup]; };
    const int items = team.scan(
        kLayers + 1,
        [&](int layer) {
          return layer < kLayers && (model.passes[pass].pivot_layers >> layer & 1) != 0
                     ? first_of(layer + 1) - first_of(layer)
                     : 0;
        },
        [&](int layer, int before) { shared.before[layer] = before; });
    int* listed = work.unsorted_rows + header.first_entry;
    team.for_each(kLayers, [&](int layer) {
      const int own = shared.before[layer + 1] - shared.before[layer];
      shared.may_be_blinded[layer] = own > 0 && may_be_blinded(index, layer, first_of(layer), first_of(layer) + own);
      for (int i = shared.before[layer]; i < shared.before[layer + 1]; ++i)
        listed[i] = first_of(layer) + i - shared.before[layer];
    });
    const auto is_own_and_free = [&](int i) {
      const int row = index.rows[listed[i]];
      return static_cast<bool>(static_cast<int>(row >= header.first_row) & static_cast<int>(row < header.last_row) &
                               static_cast<int>(index.slot_of(listed[i]) != kVoidSlot));
    };
    // Few hits are left in the later passes, so they are listed first to keep a GPU's lanes full.
    std::uint16_t* free = work.listed_groups + header.first_entry;
    const int n_free = team.compact(items, is_own_and_free,
                                    [&](int i, int place) { free[place] = static_cast<std::uint16_t>(listed[i]); });
    team.for_each(n_free, [&](int i) {
      const int entry = free[i];
      const int row = index.rows[entry];
      const int layer = work.tubes[index.slot_of(entry)].layer;
      const Surroundings around(work, {bunch, entry});
      if (shared.may_be_blinded[layer] && is_blinded(around, layer)) {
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
        work.pivots[atomic_add(work.counts->pass[pass].pivots, 1)] = {bunch, entry};
    });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
