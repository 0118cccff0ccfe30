#pragma once

#include <cstdint>

#include "detectors/ft/stream/window.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Two hits of a double layer, seen by a track of a given slope.
struct Doublet {
  float u, time;        // of the first
  float across, later;  // the second, from the first

  /// The track, at one t0.
  struct Passing {
    float u;     // halfway between the layers
    float miss;  // by how much the two drift circles disagree
  };

  /// `shift` is the track's own step in u from one layer to the other.
  [[nodiscard]] HITWEAVE_FN Passing passing(const Model& model, float t0, float shift, float secant) const {
    const float first = drift_at(model, time - t0).radius * secant;
    const float second = drift_at(model, time + later - t0).radius * secant;
    const float gap = across - shift;
    // The track passes the hit with the larger radius on the side that faces the other wire. The other hit takes
    // whichever side fits the remaining distance.
    const float larger = copy_sign(max(first, second), gap);
    const float smaller = copy_sign(min(first, second), gap - larger);
    const float miss = gap - larger - smaller;
    return {u + (first > second ? larger : smaller) + 0.5F * (miss + shift), abs(miss)};
  }

  struct Start {
    float t0, variance;
  };

  /// The two radii add up to the wires' distance across the track, or differ by it. Either gives t0 without a track.
  [[nodiscard]] HITWEAVE_FN Start start(const DoubletTimes& times, float shift, float cosine) const {
    constexpr float kLast = DoubletTimes::kSteps - 1;
    const DoubletTimes::Entry entry = times.entries[truncate(min(abs(later) * times.per_ns, kLast))]
                                                   [truncate(min(abs(across - shift) * cosine * times.per_cm, kLast))];
    return {time + 0.5F * later - times.ns * to_float(entry.mean), square(times.ns * to_float(entry.sigma))};
  }
};

template <class Visit>
HITWEAVE_FN void for_each_of(Doublets mates, float u, float time, Visit visit) {
  HITWEAVE_ROLLED
  for (; mates.across[0] != 0.0F; mates = {{mates.across[1], 0.0F}, {mates.later[1], 0.0F}})
    visit(Doublet{u, time, mates.across[0], mates.later[0]});
}

/// Runs `visit(doublet)` for those that begin in a layer within `reach` of `u`.
template <class Visit>
HITWEAVE_FN void doublets_near(const Window& window, int slot, float u, float reach, Visit visit) {
  window.near(slot, u, reach, [&](int entry) {
    if (window.entries.weight[entry] < 1.0F) return;
    for_each_of(window.work.doublets[window.rows[entry]], window.entries.u[entry], window.time_of(entry), visit);
  });
}

/// Lowers the weights of the hits that tracks have taken. Then pairs the free hits of the axial double layers, and
/// lists the pivots.
struct FindDoublets {
  static constexpr const char* kName = "Doublets";
  static constexpr int kThreads = 128;
  static constexpr int kRegisters = 40;
  static constexpr int kLists = kStations * kDoubleLayers;
  struct Shared {
    int before[kLists];
  };
  Workspace work;
  int pass;

  /// Tracks alone never fire this many straws of a layer within two drift times, but a spark or a beam loss does.
  static constexpr int kBlindingHits = 100;

  [[nodiscard]] HITWEAVE_FN Doublets doublets_of(const Window& window, int slot, float u) const {
    constexpr float kNeighbourRadii = 2;  // the next wires are one radius aside, and the ones after those three
    Doublets found{};
    window.near(slot + 1, u, kNeighbourRadii * window.model.straw_radius, [&](int entry) {
      const float across = window.entries.u[entry] - u;
      const float later = window.time_of(entry);
      const auto offer = [&](int side) {
        if (found.across[side] != 0.0F && abs(later) >= abs(found.later[side])) return;
        found.across[side] = across;
        found.later[side] = later;
      };
      if (window.entries.weight[entry] > kClaimed) across < 0.0F ? offer(0) : offer(1);
    });
    return found.across[0] != 0.0F ? found : Doublets{{found.across[1], 0.0F}, {found.later[1], 0.0F}};
  }

  [[nodiscard]] HITWEAVE_FN static bool is_blinded(const Window& window, int slot) {
    int hits = 0;
    if (window.most_in(slot) >= kBlindingHits) window.in_layer(slot, [&](int /*entry*/) { ++hits; });
    return hits >= kBlindingHits;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int bunch) const {
    const straws::BunchHeader& header = work.bunches[bunch];
    const Pass& rules = work.timing->passes[pass];
    const int* rows = work.entry_rows + header.first_entry;
    float* weights = work.entries.weight + header.first_entry;
    team.for_each(straws::group_starts_of(work, bunch)[work.n_groups],
                  [&](int i) { weights[i] = work.state[rows[i]] == straws::kFree ? 1.0F : kClaimed; });
    // The items are the hits of the axial double layers' first layers, one layer after another.
    const std::uint16_t* starts = straws::group_starts_of(work, bunch);
    const auto slot_of = [](int list) { return list / kDoubleLayers * kStationLayers + 2 * (list % kDoubleLayers); };
    const int items = team.scan(
        kLists, [&](int list) { return starts[(slot_of(list) + 1) * kTimeBins] - starts[slot_of(list) * kTimeBins]; },
        [&](int list, int before) { shared.before[list] = before; });
    team.for_each(items, [&](int i) {
      const int list = rank_among(kLists, [&](int other) { return shared.before[other] <= i; }) - 1;
      const int slot = slot_of(list);
      const int entry = starts[slot * kTimeBins] + i - shared.before[list];
      const int row = rows[entry];
      if (row < header.first_row || row >= header.last_row || weights[entry] < 1.0F) return;
      work.doublets[row] = {};
      const Window window(work, {bunch, row});
      if (is_blinded(window, slot)) {
        atomic_or(work.bunches[bunch].is_given_up, 1U);
        if (straws::Tally* tally = straws::tally_of(work, bunch, row)) atomic_or(tally->status, status::kTooComplex);
        return;
      }
      const Doublets own = work.doublets[row] = doublets_of(window, slot, work.straws[work.slot[row]].u);
      const bool seeds =
          (rules.stations >> (slot / kStationLayers) & 1) != 0 && rules.partners[slot % kViewLayers / 2] != 0;
      if (seeds && own.across[0] != 0.0F) work.pivots[atomic_add(work.counts->pass[pass].pivots, 1)] = {bunch, row};
    });
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
