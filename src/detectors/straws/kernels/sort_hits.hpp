#pragma once

#include <cstdint>

#include "detectors/straws/kernels/curves.hpp"
#include "hitweave/kernel/bit_ranks.hpp"
#include "hitweave/status.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN int rank_in(int entry) { return entry & 0xFFFF; }
HITWEAVE_FN int layer_in(int entry) { return entry >> 16; }

/// Checks an event's hits and sorts them by straw, so that no later stage sees the input's order.
/// Of several hits in one straw the smallest radius is kept, as in a real straw, where the first electrons stop the
/// clock.
///
/// `Tracker` knows its layers, turns a row into a radius, and keeps the sorted hits in its own form.
template <class Tracker>
struct SortHitsOf {
  static constexpr const char* kName = "SortHits";
  static constexpr int kRegisters = 40;
  using Shared = BitRanks<kMaxRankedStraws>;
  Tracker tracker;

  static constexpr std::uint32_t kNone = ~0U;

  [[nodiscard]] HITWEAVE_FN int entry_or_reason(int row) const {
    const EventSort& work = tracker.work;
    const auto id = static_cast<std::uint32_t>(work.input.straw[row]);
    const int entry = id < static_cast<std::uint32_t>(work.n_ids) ? work.entry_of_id[id] : kUnknownStraw;
    if (entry < 0) return entry;
    const float radius = work.radius_of_row[row] = tracker.radius_of(row, entry);
    return radius < 0.0F ? tracker.why_unusable(row) : entry;
  }

  HITWEAVE_FN static int place_of(const Shared& shared, int entry) { return shared.place_of(rank_in(entry)); }

  /// Drops all but one of each straw's rows: the smallest radius, and among equals the first row.
  template <class Team>
  HITWEAVE_FN void drop_repeats(const Team& team, const Shared& shared, int offset, int rows, int straws) const {
    int* entries = tracker.work.entry_of_row + offset;
    std::uint32_t* least = tracker.work.per_hit + offset;
    const auto keep_least = [&](auto key) {
      team.for_each(straws, [&](int i) { least[i] = kNone; });
      team.for_each(rows, [&](int row) {
        if (entries[row] >= 0) atomic_min(least[place_of(shared, entries[row])], key(row));
      });
      team.for_each(rows, [&](int row) {
        if (entries[row] >= 0 && least[place_of(shared, entries[row])] != key(row)) entries[row] = kBadValue;
      });
    };
    keep_least([&](int row) { return bits_of(tracker.work.radius_of_row[offset + row]); });
    keep_least([](int row) { return static_cast<std::uint32_t>(row); });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const EventSort& work = tracker.work;
    const int layers = tracker.layers();
    const int* first_straw = tracker.work.model->first_straw;
    const int offset = first_row(work.input, event);
    const int rows = first_row(work.input, event + 1) - offset;
    int* entries = work.entry_of_row + offset;

    shared.clear(team, first_straw[layers]);
    const int usable = static_cast<int>(team.sum(rows, [&](int row) {
      const int entry = entries[row] = entry_or_reason(offset + row);
      if (entry >= 0) shared.light(rank_in(entry));
      return entry >= 0 ? 1 : 0;
    }));
    const int straws = shared.count(team, first_straw[layers]);
    const auto count_reason = [&](int reason) {
      return usable == rows ? 0 : static_cast<int>(team.sum(rows, [&](int row) { return entries[row] == reason; }));
    };
    const int unknown = count_reason(kUnknownStraw);
    const int masked = count_reason(kMaskedStraw);
    const int out_of_time = work.events.n_out_of_time != nullptr ? count_reason(kOutOfTime) : 0;
    const int own_rows = rows - count_reason(kOfOtherPart);
    const int bad = own_rows - usable - unknown - masked - out_of_time;
    const bool too_many = rows > kMaxEventRows || straws > tracker.work.model->cuts.max_event_hits;

    team.once([&] {
      work.events.status[event] = (unknown + bad > 0 ? status::kBadHits : 0) | (too_many ? status::kTooManyHits : 0);
      work.events.n_hits[event] = own_rows;
      work.events.n_unknown_straw[event] = unknown;
      work.events.n_bad_value[event] = bad;
      work.events.n_masked[event] = masked;
      work.events.n_repeated[event] = usable - straws;
      if (work.events.n_out_of_time != nullptr) work.events.n_out_of_time[event] = out_of_time;
      tracker.begin(event);
    });
    team.for_each(layers + 1, [&](int layer) {
      work.first_hit[event * (layers + 1) + layer] = too_many ? 0 : shared.place_of(first_straw[layer]);
    });
    if (too_many) return;
    if (usable > straws) drop_repeats(team, shared, offset, rows, straws);
    std::uint16_t* sorted_rows = tracker.sorted_rows() + offset;
    team.for_each(rows, [&](int row) {
      const int entry = entries[row];
      if (entry < 0) return;
      const int hit = place_of(shared, entry);
      sorted_rows[hit] = static_cast<std::uint16_t>(row);
      tracker.fill(offset + hit, offset + row, entry);
    });
  }
};

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
