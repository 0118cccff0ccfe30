#pragma once

#include <cstdint>

#include "detectors/straws/hits.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/status.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN bool is_stream(const Hits& hits) { return hits.input.measure == Measure::stream_time; }

HITWEAVE_FN int channel_of(const Input& input, int row) {
  return input.short_channel != nullptr ? input.short_channel[row] : input.channel[row];
}

HITWEAVE_FN int slot_in(const Wiring& wiring, int channel) {
  const bool is_wired = static_cast<std::uint32_t>(channel) < static_cast<std::uint32_t>(wiring.n_channels);
  return is_wired ? wiring.slot_of_channel[channel] : wiring.slot_beyond;
}

/// What results call a row. `first_row` is that of its event.
HITWEAVE_FN std::int64_t name_of_row(const Hits& hits, int row, int first_row) {
  if (hits.input.row_names != nullptr) return hits.input.row_names[row];
  return is_stream(hits) ? hits.input.place.first_row + row : row - first_row;
}

/// Null for a row that another slice counts.
HITWEAVE_FN Tally* tally_of(const Hits& hits, int bunch, int row) {
  if (!is_stream(hits)) return &hits.tallies[bunch];
  const int tile = row / compute::kTileRows;
  const compute::StreamPlace& place = hits.input.place;
  return tile >= place.first_own_tile && tile < place.last_own_tile ? hits.tallies : nullptr;
}

HITWEAVE_FN void admit(const Hits& hits, int row, int slot, std::int64_t tick) {
  hits.slot[row] = slot;
  hits.tick[row] = tick;
  hits.state[row] = kFree;
  hits.claim[row] = 0;
}

/// Counts the reason why a row has no slot. `tally` may be null.
HITWEAVE_FN void count_set_aside(int slot, Tally* tally) {
  if (slot >= 0 || slot == kOfOtherPart || tally == nullptr) return;
  atomic_add(tally->set_aside[-1 - slot], 1);
  if (slot != kMaskedStraw) atomic_or(tally->status, status::kBadHits);
}

HITWEAVE_FN void write_counts(const Hits& hits, int event) {
  const Tally& tally = hits.tallies[event];
  hits.events.status[event] = tally.status;
  hits.events.n_hits[event] = tally.hits;
  for (int reason = 0; reason < kReasons; ++reason) hits.events.set_aside[reason][event] = tally.set_aside[reason];
  hits.events.n_given_up[event] = tally.given_up;
}

/// Sets counts to 0. `hits` may be left out.
template <class Counts>
struct Reset {
  static constexpr const char* kName = "CheckHits";
  struct Shared {};
  Counts* counts;
  Hits hits = {};

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int /*group*/) const {
    team.once([&] {
      *counts = {};
      if (hits.tallies == nullptr) return;
      *hits.n_entries = 0;
      hits.tallies[0] = {};
    });
  }
};

/// Gives each hit of a stream's tile its slot and its tick. Sets aside those that come more than the window after a
/// later one, and wild time stamps from the future. Two trackers that share an input share all of these but the slots.
struct CheckTiles {
  static constexpr const char* kName = "CheckHits";
  static constexpr int kThreads = 128;
  static constexpr int kRunRows = 8;
  static constexpr int kRuns = compute::kTileRows / kRunRows;
  struct Shared {
    double latest[2 * kRuns];  // of each run of the tile before and of this one; then of all before each
    TimeSpan span[kRuns];
    int own_rows[2][kRuns];
  };
  Hits hits;
  Admission other = {};

  HITWEAVE_FN static bool is_time(double time) {
    return time >= -compute::kLongestTimeNs && time <= compute::kLongestTimeNs;
  }

  /// Rounds the same way on both sides of 0, so that a shift of the whole stream changes nothing.
  HITWEAVE_FN static std::int64_t tick_of(double time) {
    const double ticks = time * kTicksPerNs + 0.5;
    const auto whole = static_cast<std::int64_t>(ticks);
    return static_cast<double>(whole) > ticks ? whole - 1 : whole;
  }

  /// The times of one tile's rows.
  struct Stamps {
    const Input& input;
    double horizon;
    std::int64_t count_nearby;

    HITWEAVE_FN Stamps(const Input& own, int tile)
        : input(own),
          horizon(own.place.clocks[tile + compute::kTilesAhead] + own.window_ns),
          count_nearby(own.counter != nullptr ? static_cast<std::int64_t>(horizon / own.counter_ns) : 0) {}

    HITWEAVE_FN double operator[](int row) const {
      if (input.counter == nullptr) return input.time[row];
      const int ahead = wrapping_difference(static_cast<int>(input.counter[row]), static_cast<int>(count_nearby));
      return static_cast<double>(count_nearby + ahead) * input.counter_ns;
    }
  };

  [[nodiscard]] HITWEAVE_FN double latest_of_run(int run) const {
    double latest = compute::kEarliestClock;
    if (run < 0) return latest;
    const Stamps stamps(hits.input, run / kRuns);
    for (int row = run * kRunRows; row < min((run + 1) * kRunRows, hits.input.n_hits); ++row) {
      const double time = stamps[row];
      latest = time <= stamps.horizon && time > latest ? time : latest;
    }
    return latest;
  }

  HITWEAVE_FN static int set_aside(int slot, double time, bool in_order, Tally* tally) {
    if (slot >= 0 && !in_order) slot = is_time(time) ? kOutOfOrder : kBadValue;
    count_set_aside(slot, tally);
    return slot;
  }

  /// The span includes the rows of no tracker, whose ticks are their plain times.
  HITWEAVE_FN void admit_run(int run, Shared& shared) const {
    const Input& input = hits.input;
    const Stamps stamps(input, run / kRuns);
    const bool is_counted = tally_of(hits, 0, run * kRunRows) != nullptr;
    double latest = shared.latest[kRuns + run % kRuns];
    TimeSpan span{kNever, -kNever};
    int own_rows[2]{};
    for (int row = run * kRunRows; row < min((run + 1) * kRunRows, input.n_hits); ++row) {
      const double time = stamps[row];
      const bool in_order = is_time(time) && time <= stamps.horizon && time >= latest - input.window_ns;
      latest = in_order && time > latest ? time : latest;
      const int channel = channel_of(input, row);
      int slots[2]{slot_in(hits.wiring, channel),
                   other.slot != nullptr ? slot_in(other.wiring, channel) : kOfOtherPart};
      // At most one of the two has the row, and that one has the higher slot.
      const int slot = max(slots[0], slots[1]);
      const int* delays = slots[0] == slot ? hits.wiring.delays : other.wiring.delays;
      std::int64_t tick = kNever;
      if (in_order && (slot >= 0 || slot == kOfOtherPart)) {
        tick = tick_of(time) - (slot >= 0 ? delays[slot] : 0);
        span = {min(span.first, tick), max(span.last, tick)};
      } else {
        slots[0] = set_aside(slots[0], time, in_order, is_counted ? hits.tallies : nullptr);
        slots[1] = set_aside(slots[1], time, in_order, is_counted ? other.tally : nullptr);
      }
      admit(hits, row, slots[0], tick);
      if (other.slot != nullptr) other.slot[row] = slots[1];
      for (int part = 0; part < 2; ++part) own_rows[part] += slots[part] != kOfOtherPart ? 1 : 0;
    }
    shared.span[run % kRuns] = span;
    for (int part = 0; part < 2; ++part) shared.own_rows[part][run % kRuns] = own_rows[part];
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int tile) const {
    team.for_each(2 * kRuns, [&](int i) { shared.latest[i] = latest_of_run((tile - 1) * kRuns + i); });
    team.once([&] {
      double latest = hits.input.place.clocks[tile];
      for (double& own : shared.latest) {
        const double with_own = own > latest ? own : latest;
        own = latest;
        latest = with_own;
      }
    });
    team.for_each(kRuns, [&](int i) { admit_run(tile * kRuns + i, shared); });
    team.once([&] {
      TimeSpan span{kNever, -kNever};
      for (const TimeSpan& own : shared.span) span = {min(span.first, own.first), max(span.last, own.last)};
      hits.tiles[tile] = span;
      if (tally_of(hits, 0, tile * compute::kTileRows) == nullptr) return;
      for (int part = 0; part < (other.slot != nullptr ? 2 : 1); ++part) {
        int rows = 0;
        for (const int own : shared.own_rows[part]) rows += own;
        atomic_add((part == 0 ? hits.tallies : other.tally)->hits, rows);
      }
    });
  }
};

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
