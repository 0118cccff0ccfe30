#pragma once

#include <cstdint>

#include "detectors/stt/kernels/drift.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/status.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr std::int64_t kNever = std::int64_t{1} << 60;

HITWEAVE_FN int slot_of_row(const Workspace& work, int row) {
  const auto id = static_cast<std::uint32_t>(work.input.straw[row]);
  return id < static_cast<std::uint32_t>(work.model->n_ids) ? work.slot_of_id[id] : kUnknownStraw;
}

/// Null for a row that another slice counts.
HITWEAVE_FN Tally* tally_of(const Workspace& work, int bunch, int row) {
  if (!is_stream(work)) return &work.tallies[bunch];
  const int tile = row / compute::kTileRows;
  const compute::StreamPlace& place = work.input.place;
  return tile >= place.first_own_tile && tile < place.last_own_tile ? work.tallies : nullptr;
}

/// Records a row's slot and time, or counts the reason why it has none.
HITWEAVE_FN void admit(const Workspace& work, int row, int slot, std::int64_t tick, Tally* tally) {
  work.slot[row] = slot;
  work.tick[row] = tick;
  work.state[row] = kFree;
  work.claim[row] = 0;
  if (slot >= 0 || tally == nullptr) return;
  atomic_add(tally->set_aside[-1 - slot], 1);
  if (slot != kMaskedStraw) atomic_or(tally->status, status::kBadHits);
}

struct Reset {
  static constexpr const char* kName = "CheckHits";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int /*group*/) const {
    team.once([&] {
      *work.counts = {};
      work.tallies[0] = {};
    });
  }
};

/// Gives each hit of an event its slot, and its radius in place of a time.
struct CheckEvents {
  static constexpr const char* kName = "CheckHits";
  struct Shared {};
  Workspace work;

  /// Negative if the row's value is unusable.
  [[nodiscard]] HITWEAVE_FN float radius_of(int row, int slot) const {
    constexpr float kLeeway = 0.1F;  // for the resolution
    const Model& model = *work.model;
    const float value = work.input.drift[row];
    if (work.input.measure == Measure::radius) return value <= (1 + kLeeway) * model.straw_radius ? value : -1.0F;
    const float time = value - work.time_offsets[slot];
    const float longest = model.drift.longest_ns;
    if (!(time >= -kLeeway * longest && time <= (1 + kLeeway) * longest)) return -1.0F;
    return clamp(drift_at(model.drift, time).radius, 0.0F, model.straw_radius);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const int first = first_row(work.input, event);
    const int last = first_row(work.input, event + 1);
    const float ticks_per_cm = kTicksPerNs / work.model->straight_drift.cm_per_ns[0];
    team.once([&] {
      work.tallies[event] = {};
      work.bunches[event] = {first, last, 0, 0, event, event + 1, {0, 0}, false, 0};
    });
    team.for_each(last - first, [&](int i) {
      const int slot = slot_of_row(work, first + i);
      const float radius = slot >= 0 ? radius_of(first + i, slot) : 0.0F;
      const bool usable = radius >= 0.0F;
      admit(work, first + i, usable ? slot : kBadValue, usable ? truncate(radius * ticks_per_cm + 0.5F) : 0,
            &work.tallies[event]);
    });
  }
};

/// Gives each hit of a stream's tile its slot and its tick, less the straw's offset and the flight from the target.
/// Sets aside those that come more than the window after a later one, and wild time stamps from the future.
struct CheckTiles {
  static constexpr const char* kName = "CheckHits";
  static constexpr int kThreads = 128;
  static constexpr int kRunRows = 8;
  static constexpr int kRuns = compute::kTileRows / kRunRows;
  struct Shared {
    double latest[2 * kRuns];  // of each run of the tile before and of this one; then of all before each
    TimeSpan span[kRuns];
  };
  Workspace work;

  HITWEAVE_FN static bool is_time(double time) {
    return time >= -compute::kLongestTimeNs && time <= compute::kLongestTimeNs;
  }

  /// Rounds the same way on both sides of 0, so that a shift of the whole stream changes nothing.
  HITWEAVE_FN static std::int64_t tick_of(double time) {
    const double ticks = time * kTicksPerNs + 0.5;
    const auto whole = static_cast<std::int64_t>(ticks);
    return static_cast<double>(whole) > ticks ? whole - 1 : whole;
  }

  [[nodiscard]] HITWEAVE_FN double horizon(int tile) const {
    return work.input.place.clocks[tile + compute::kTilesAhead] + work.input.window_ns;
  }

  [[nodiscard]] HITWEAVE_FN double latest_of_run(int run) const {
    double latest = compute::kEarliestClock;
    if (run < 0) return latest;
    const double limit = horizon(run / kRuns);
    for (int row = run * kRunRows; row < min((run + 1) * kRunRows, work.input.n_hits); ++row) {
      const double time = work.input.time[row];
      latest = is_time(time) && time <= limit && time > latest ? time : latest;
    }
    return latest;
  }

  [[nodiscard]] HITWEAVE_FN TimeSpan admit_run(int run, double latest) const {
    const Input& input = work.input;
    const int tile = run / kRuns;
    Tally* tally = tally_of(work, 0, run * kRunRows);
    const double limit = horizon(tile);
    TimeSpan span{kNever, -kNever};
    for (int row = run * kRunRows; row < min((run + 1) * kRunRows, input.n_hits); ++row) {
      const double time = input.time[row];
      const bool in_order = is_time(time) && time <= limit && time >= latest - input.window_ns;
      latest = in_order && time > latest ? time : latest;
      int slot = slot_of_row(work, row);
      if (slot >= 0 && !in_order) slot = is_time(time) ? kOutOfOrder : kBadValue;
      std::int64_t tick = 0;
      if (slot >= 0) {
        tick = tick_of(time) - truncate((work.time_offsets[slot] + work.flight_times[slot]) * kTicksPerNs);
        span = {min(span.first, tick), max(span.last, tick)};
      }
      admit(work, row, slot, tick, tally);
    }
    return span;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int tile) const {
    team.for_each(2 * kRuns, [&](int i) { shared.latest[i] = latest_of_run((tile - 1) * kRuns + i); });
    team.once([&] {
      double latest = work.input.place.clocks[tile];
      for (double& own : shared.latest) {
        const double with_own = own > latest ? own : latest;
        own = latest;
        latest = with_own;
      }
    });
    team.for_each(kRuns, [&](int i) { shared.span[i] = admit_run(tile * kRuns + i, shared.latest[kRuns + i]); });
    team.once([&] {
      TimeSpan span{kNever, -kNever};
      for (const TimeSpan& own : shared.span) span = {min(span.first, own.first), max(span.last, own.last)};
      work.tiles[tile] = span;
    });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
