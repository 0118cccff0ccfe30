#pragma once

#include <cstdint>

#include "detectors/ft/kernels/event.hpp"
#include "hitweave/kernel/bit_ranks.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Checks an event's hits and sorts them by straw, so that no later stage sees the input's order.
/// Of several hits in one straw the smallest radius is kept, as in a real straw, where the first electrons stop the
/// clock.
struct SortHits {
  static constexpr const char* kName = "SortHits";
  using Shared = BitRanks<kMaxStraws>;
  Workspace work;

  static constexpr int kBadValue = straws::kBadValue;
  static constexpr std::uint32_t kNone = ~0U;

  HITWEAVE_FN static int rank_of(int entry) { return entry & 0xFFFF; }

  /// The drift radius of an input row, or a negative number if its value is unusable.
  [[nodiscard]] HITWEAVE_FN float radius_of(int row, int entry) const {
    const Model& model = *work.model;
    const float value = work.input.measurement[row];
    if (!work.input.measures_time) return value >= 0.0F && value <= model.max_radius ? abs(value) : -1.0F;
    constexpr float kEarlyOrLate = 0.1F;  // of the longest drift, for the time resolution
    const auto& curve = model.radius_of_time;
    const float time = value - work.time_offsets[rank_of(entry)];
    const float margin = kEarlyOrLate * (curve.last - curve.first);
    return time >= curve.first - margin && time <= curve.last + margin ? abs(evaluate(curve, time)) : -1.0F;
  }

  [[nodiscard]] HITWEAVE_FN int entry_or_reason(int row) const {
    const auto id = static_cast<std::uint32_t>(work.input.straw[row]);
    const int entry = id < static_cast<std::uint32_t>(work.n_ids) ? work.entry_of_id[id] : kUnknownStraw;
    return entry >= 0 && radius_of(row, entry) < 0.0F ? kBadValue : entry;
  }

  HITWEAVE_FN static int place_of(const Shared& shared, int entry) { return shared.place_of(rank_of(entry)); }

  HITWEAVE_FN void fill(int hit, int row, int entry) const {
    const Straw straw = work.straws[rank_of(entry)];
    const int slot = entry >> 16;
    work.hits.radius[hit] = radius_of(row, entry);
    work.hits.u[hit] = straw.u;
    work.hits.dz[hit] = work.model->views[slot >> 3].dz[slot & 7];
    work.hits.weight[hit] = 1.0F;
    work.hits.slot[hit] = slot;
    work.hits.y_span[hit] = straw.y_span;
  }

  /// Drops all but one of each straw's rows: the smallest radius, and among equals the first row.
  template <class Team>
  HITWEAVE_FN void drop_repeats(const Team& team, const Shared& shared, int offset, int rows, int straws) const {
    int* entries = work.entry_of_row + offset;
    std::uint32_t* least = work.per_hit + offset;
    const auto keep_least = [&](auto key) {
      team.for_each(straws, [&](int i) { least[i] = kNone; });
      team.for_each(rows, [&](int row) {
        if (entries[row] >= 0) atomic_min(least[place_of(shared, entries[row])], key(row));
      });
      team.for_each(rows, [&](int row) {
        if (entries[row] >= 0 && least[place_of(shared, entries[row])] != key(row)) entries[row] = kBadValue;
      });
    };
    keep_least([&](int row) { return bits_of(radius_of(offset + row, entries[row])); });
    keep_least([](int row) { return static_cast<std::uint32_t>(row); });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const Model& model = *work.model;
    const int offset = first_row(work.input, event);
    const int rows = first_row(work.input, event + 1) - offset;
    int* entries = work.entry_of_row + offset;

    shared.clear(team, model.first_straw[kLayers]);
    const int usable = static_cast<int>(team.sum(rows, [&](int row) {
      const int entry = entries[row] = entry_or_reason(offset + row);
      if (entry >= 0) shared.light(rank_of(entry));
      return entry >= 0 ? 1 : 0;
    }));
    const int straws = shared.count(team, model.first_straw[kLayers]);
    const auto count_reason = [&](int reason) {
      return usable == rows ? 0 : static_cast<int>(team.sum(rows, [&](int row) { return entries[row] == reason; }));
    };
    const int unknown = count_reason(kUnknownStraw);
    const int masked = count_reason(kMaskedStraw);
    const int own_rows = rows - count_reason(straws::kOfOtherPart);
    const int bad = own_rows - usable - unknown - masked;
    const bool too_many = rows > kMaxEventRows || straws > model.cuts.max_event_hits;

    team.once([&] {
      work.events.status[event] = (unknown + bad > 0 ? status::kBadHits : 0) | (too_many ? status::kTooManyHits : 0);
      work.events.n_hits[event] = own_rows;
      work.events.n_unknown_straw[event] = unknown;
      work.events.n_bad_value[event] = bad;
      work.events.n_masked[event] = masked;
      work.events.n_repeated[event] = usable - straws;
      if (event == 0) *work.totals = {};
    });
    team.for_each(kLayers + 1, [&](int slot) {
      work.first_hit[event * (kLayers + 1) + slot] = too_many ? 0 : place_of(shared, model.first_straw[slot]);
    });
    if (too_many) return;
    if (usable > straws) drop_repeats(team, shared, offset, rows, straws);
    std::uint16_t* sorted_rows = work.hits.row + offset;
    team.for_each(rows, [&](int row) {
      if (entries[row] >= 0) sorted_rows[place_of(shared, entries[row])] = static_cast<std::uint16_t>(row);
    });
    team.for_each(straws, [&](int hit) { fill(offset + hit, offset + sorted_rows[hit], entries[sorted_rows[hit]]); });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
