#pragma once

#include <cstdint>

#include "detectors/ft/kernels/road.hpp"
#include "detectors/ft/stream/workspace.hpp"
#include "detectors/straws/kernels/bunches.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

using straws::kNsPerTick;
using straws::kTicksPerNs;

class TimeBins {
 public:
  HITWEAVE_FN TimeBins(const Workspace& work, const straws::BunchHeader& header)
      : first_(header.core.first - work.input.overlap),
        length_(max(header.core.last + work.input.overlap - first_, std::int64_t{1})),
        per_tick_(kTimeBins / static_cast<float>(length_)) {}

  [[nodiscard]] HITWEAVE_FN int of(std::int64_t tick) const {
    return truncate(clamp(static_cast<float>(tick - first_) * per_tick_, 0.0F, kTimeBins - 1.0F));
  }

  /// Whether hits whose ticks are close in their low bits may be far apart.
  [[nodiscard]] HITWEAVE_FN bool ticks_wrap() const { return length_ >= std::int64_t{1} << 31; }

 private:
  std::int64_t first_, length_;
  float per_tick_;
};

struct ByLayerAndTime {
  static constexpr int kMaxGroups = kLayers * kTimeBins;
  const Workspace& work;
  TimeBins bins;

  HITWEAVE_FN ByLayerAndTime(const Workspace& workspace, const straws::BunchHeader& header)
      : work(workspace), bins(workspace, header) {}

  [[nodiscard]] HITWEAVE_FN int group_of(int row) const {
    return work.layer_of_straw[work.slot[row]] * kTimeBins + bins.of(work.tick[row]);
  }

  [[nodiscard]] HITWEAVE_FN bool goes_before(int row, int other) const {
    if (work.tick[row] != work.tick[other]) return work.tick[row] < work.tick[other];
    return work.slot[row] != work.slot[other] ? work.slot[row] < work.slot[other] : row < other;
  }

  HITWEAVE_FN void enter(int entry, int row) const {
    const Straw straw = work.straws[work.slot[row]];
    work.entries.u[entry] = straw.u;
    work.entries.y_span[entry] = straw.y_span;
    work.entries.tick[entry] = static_cast<int>(work.tick[row]);
  }

  [[nodiscard]] HITWEAVE_FN bool is_repeat(int first_entry, int i) const {
    const int* rows = work.entry_rows + first_entry;
    const int* ticks = work.entries.tick + first_entry;
    return i > 0 && ticks[i - 1] == ticks[i] && work.slot[rows[i - 1]] == work.slot[rows[i]] &&
           work.tick[rows[i - 1]] == work.tick[rows[i]];
  }
};

using Bunches = straws::Bunches<Workspace, ByLayerAndTime>;

struct Drift {
  float radius, speed;
};

/// It goes on straight beyond both ends, so that a fit can pull a hit back in.
HITWEAVE_FN Drift drift_at(const Model& model, float time) {
  const auto& curve = model.radius_of_time;
  const float place = time * curve.per_unit;
  const int step = truncate(clamp(place, 0.0F, kDriftSteps - 1.0F));
  return {fused(curve.rise[step], place - to_float(step), curve.value[step]), curve.rise[step] * curve.per_unit};
}

/// The hits that are close enough in time to a pivot hit to be on its track. They are the same in whichever bunch the
/// pivot lies, and that is why results do not depend on the bunches.
class Window {
 public:
  static constexpr int kPerLayer = 5;  // of a road; later hits are left out
  static constexpr int kRoadRoom = kPerLayer * kViewLayers;

  /// Each member of a team looks at a layer, and their hits are then packed into the road.
  struct Memory : RoadMemoryOf<kRoadRoom> {
    struct Found {
      int entry;
      float v, r;
    };
    Found found[kViewLayers][kPerLayer];
    int count[kViewLayers];
  };

  const Workspace& work;
  const Model& model;
  Entries entries;
  const int* rows;

  HITWEAVE_FN Window(const Workspace& workspace, Pivot pivot)
      : work(workspace),
        model(*workspace.model),
        starts_(straws::group_starts_of(workspace, pivot.bunch)),
        bins_(workspace, workspace.bunches[pivot.bunch]),
        tick_(workspace.tick[pivot.row]) {
    const int first = work.bunches[pivot.bunch].first_entry;
    entries = {work.entries.u + first, work.entries.y_span + first, work.entries.tick + first,
               work.entries.weight + first};
    rows = work.entry_rows + first;
    open(-work.timing->longest_drift, work.timing->longest_drift);
  }

  /// Takes the hits whose drift may have begun at `t0`, which the roads then count their radii from.
  HITWEAVE_FN void begin_at(float t0) {
    constexpr float kLeewayNs = 12;  // the errors of t0 and of a hit's time
    t0_ = t0;
    open(t0 - kLeewayNs, t0 + work.timing->longest_drift + kLeewayNs);
  }

  [[nodiscard]] HITWEAVE_FN float time_of(int entry) const {
    return to_float(wrapping_difference(entries.tick[entry], static_cast<int>(tick_))) * kNsPerTick;
  }

  /// At most this many of a layer's hits are in the window.
  [[nodiscard]] HITWEAVE_FN int most_in(int slot) const { return end_of(slot) - begin_of(slot); }

  /// Runs `visit(entry)` for the hits of a layer whose wires are within `reach` of `u`, in the order of time.
  template <class Visit>
  HITWEAVE_FN void near(int slot, float u, float reach, Visit visit) const {
    const int end = end_of(slot);
    for (int next = begin_of(slot); next < end; next += kLanes) {
      const Mask is_near = abs(load(entries.u + next) - u) < reach;
      if (kLanes == 1 && !any(is_near)) continue;
      const Ints after = wrapping_difference(load(entries.tick + next), Ints(static_cast<int>(tick_)));
      for_each_lane(is_near && count_from(next) < end && after >= earliest_ && after < latest_, [&](int lane) {
        const int entry = next + lane;
        if (!bins_.ticks_wrap() || work.tick[rows[entry]] - tick_ == lane_of(after, lane)) visit(entry);
      });
    }
  }

  template <class Visit>
  HITWEAVE_FN void in_layer(int slot, Visit visit) const {
    near(slot, 0.0F, 1e30F, visit);
  }

  // What a `Road` asks of its hits.

  template <class Team>
  [[nodiscard]] HITWEAVE_FN static int within_road_room(const Team& /*team*/, int count) {
    return min(count, kRoadRoom);
  }

  template <class Team>
  HITWEAVE_FN int collect(const Team& team, Memory& road, int station, int view, float reach) const {
    const View& own = model.views[2 * station + view];
    team.for_each(kViewLayers, [&](int layer) {
      const float gain = own.gain[layer];
      const float secant = road.secant[layer];
      const int slot = station * kStationLayers + view * kViewLayers + layer;
      int count = 0;
      near(slot, road.u[layer], fused(model.straw_radius, secant, reach * own.per_gain[layer]), [&](int entry) {
        const float v = (entries.u[entry] - road.u[layer]) * gain;
        const float r = max(drift_at(model, time_of(entry) - t0_).radius, 0.0F) * secant * abs(gain);
        if (abs(v) - r < reach && count < kPerLayer) road.found[layer][count++] = {entry, v, r};
      });
      road.count[layer] = count;
    });
    return team.scan(
        kViewLayers, [&](int layer) { return road.count[layer]; },
        [&](int layer, int before) {
          for (int i = 0; i < road.count[layer]; ++i) {
            const Memory::Found hit = road.found[layer][i];
            road.put(before + i, {own.dz[layer], hit.v, hit.r, entries.weight[hit.entry]}, layer, hit.entry);
          }
        });
  }

 private:
  HITWEAVE_FN void open(float from_ns, float to_ns) {
    const auto ticks = [&](float ns) {
      return truncate(clamp(ns * kTicksPerNs, -to_float(work.input.overlap), to_float(work.input.overlap)));
    };
    earliest_ = ticks(from_ns);
    latest_ = ticks(to_ns);
    first_bin_ = bins_.of(tick_ + earliest_);
    end_bin_ = bins_.of(tick_ + latest_) + 1;
  }

  [[nodiscard]] HITWEAVE_FN int begin_of(int slot) const { return starts_[slot * kTimeBins + first_bin_]; }
  [[nodiscard]] HITWEAVE_FN int end_of(int slot) const { return starts_[slot * kTimeBins + end_bin_]; }

  const std::uint16_t* starts_;
  TimeBins bins_;
  std::int64_t tick_;
  float t0_ = 0.0F;
  int earliest_ = 0, latest_ = 0;  // in ticks after the pivot
  int first_bin_ = 0, end_bin_ = 0;
};

/// The rounds in which the rivals of a pass write claims on their hits.
enum Round : std::uint8_t { kOfLines, kOfTrails, kOfFits, kRounds };

/// A claim is the number that a candidate writes on its hits, and the highest one wins a hit. It orders by round, then
/// by score, and then by a number of the seed that no other seed near the same hits has.
HITWEAVE_FN std::uint64_t claim_of(const Workspace& work, int pass, Round round, float score, Pivot pivot, int choice) {
  constexpr int kTickBits = 19;
  constexpr int kStrawBits = 15;
  static_assert((1 << kTickBits) > 8 * straws::kLongestDriftNs * kTicksPerNs && kMaxStraws <= 1 << kStrawBits);
  static_assert(kTrailsPerLine <= 8 && kPasses * kRounds < 16);
  std::uint64_t claim = static_cast<std::uint64_t>(kRounds * pass + round + 1) << 23 | bits_of(score) >> 8;
  claim = claim << kStrawBits | static_cast<std::uint64_t>(work.slot[pivot.row]);
  claim = claim << kTickBits | static_cast<std::uint64_t>(work.tick[pivot.row] & ((1 << kTickBits) - 1));
  return claim << 3 | static_cast<std::uint64_t>(choice);
}

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
