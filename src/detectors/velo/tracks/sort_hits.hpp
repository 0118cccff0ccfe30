#pragma once

// Sorts an event's hits by station and phi, into an order that does not depend on that of the input.

#include "detectors/velo/tracks/hit_index.hpp"
#include "hitweave/status.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// A table's hit is a bad value if it is further than this from its module, or from the axis in x or y.
inline constexpr float kMostOffModuleMm = 3.0F;
inline constexpr float kMostOffAxisMm = 100.0F;

/// Sorting a bin takes the square of its hits, and no collision puts this many into one.
inline constexpr int kMostInBin = 255;

struct Tally {
  int bad, masked;
  std::uint32_t status;
};

class HitSorter {
 public:
  HITWEAVE_FN HitSorter(const Workspace& work, const Event& event, int first, int rows)
      : work_(work), event_(event), first_(first), rows_(rows) {}

  /// Returns how many hits are usable.
  template <class Team>
  HITWEAVE_FN int sort(const Team& team, Tally& tally) const {
    const Event& event = event_;
    int* const keys = event.links;
    int* const slots = event.free_before;
    int* const keys_by_bin = event.scored_tags + kWidestLanes;
    int* const rows_by_bin = event.twins;
    const int cells = kStations * event.bins;
    team.for_lanes(cells + 1, [&](Ints items, Mask /*live*/) { store(event.cells + first_lane(items), Ints(0)); });
    team.for_each(rows_, [&](int row) { slots[row] = usable_module(row, tally); });
    team.for_lanes(rows_, [&](Ints items, Mask /*live*/) {
      store(keys + first_lane(items), keys_of(min(items, Ints(rows_ - 1)), load(slots + first_lane(items))));
    });
    team.for_each(rows_, [&](int row) {
      if (keys[row] < 0) return;
      slots[row] = atomic_add(event.cells[keys[row] >> kFineBits], 1);
      if (slots[row] == kMostInBin) atomic_or(tally.status, status::kTooComplex);
    });
    if (tally.status != 0) return 0;
    const int count = team.scan(
        cells + 1, [&](int cell) { return event.cells[cell]; },
        [&](int cell, int start) { event.cells[cell] = start; });
    team.for_each(rows_, [&](int row) {
      if (keys[row] < 0) return;
      const int at = event.cells[keys[row] >> kFineBits] + slots[row];
      keys_by_bin[at] = keys[row];
      rows_by_bin[at] = row;
    });
    team.for_each(2 * kLanes, [&](int i) { keys_by_bin[i < kLanes ? i - kLanes : count + i - kLanes] = -1; });
    team.for_lanes(count, [&](Ints items, Mask live) {
      store(slots + first_lane(items), places_of(items, live, keys_by_bin, rows_by_bin));
    });
    team.for_each(count, [&](int i) { write(slots[i], rows_by_bin[i], keys_by_bin[i]); });
    return count;
  }

 private:
  /// A key is a hit's cell, above its place within the bin.
  static constexpr int kFineBits = 16;

  [[nodiscard]] HITWEAVE_FN int module_of(int row) const {
    const Input& input = work_.input;
    return input.module != nullptr ? input.module[first_ + row] : input.sensor[first_ + row] / lhcb::kSensorsPerModule;
  }

  /// Or -1.
  HITWEAVE_FN int usable_module(int row, Tally& tally) const {
    const Input& input = work_.input;
    const int module = module_of(row);
    if (input.module == nullptr) return module;
    const bool is_sound = module >= 0 && module < kModules &&
                          abs(input.z[first_ + row] - work_.layout->module_z[module]) < kMostOffModuleMm &&
                          abs(input.x[first_ + row]) < kMostOffAxisMm && abs(input.y[first_ + row]) < kMostOffAxisMm;
    if (is_sound && work_.layout->live_sensors[module] > 0) return module;
    atomic_add(is_sound ? tally.masked : tally.bad, 1);
    return -1;
  }

  [[nodiscard]] HITWEAVE_FN Ints keys_of(Ints rows, Ints modules) const {
    const Input& input = work_.input;
    const Beam& beam = work_.beam;
    const auto value_of = [&](const float* column) {
      return select(modules >= 0, load_within(column + first_, rows_, rows), Floats(0.0F));
    };
    const Floats z = value_of(input.z);
    const Floats turn =
        turn_of(value_of(input.x) - fused(z, beam.tx, beam.x), value_of(input.y) - fused(z, beam.ty, beam.y));
    const int steps = event_.bins << kFineBits;
    const Ints station = min(modules >> 1, Ints(kStations - 1));
    return select(modules >= 0, max(station, Ints(0)) * steps + min(truncate(turn * to_float(steps)), Ints(steps - 1)),
                  Ints(-1));
  }

  [[nodiscard]] HITWEAVE_FN bool is_before(int row, int other) const {
    const Input& input = work_.input;
    const float* const columns[] = {input.z, input.x, input.y};
    for (const float* column : columns) {
      const std::uint32_t own = ordered_bits(column[first_ + row]);
      if (own != ordered_bits(column[first_ + other])) return own < ordered_bits(column[first_ + other]);
    }
    return row < other;
  }

  /// Each hit moves past those of its bin that are on the wrong side of it.
  HITWEAVE_FN Ints places_of(Ints items, Mask live, const int* keys, const int* rows) const {
    const int first = first_lane(items);
    const Ints key = load(keys + first);
    Ints place = items;
    for (int direction = -1; direction < 2; direction += 2) {
      Mask is_in_bin = live;
      for (int step = direction;; step += direction) {
        const Ints other = load(keys + first + step);
        is_in_bin = is_in_bin && other >> kFineBits == key >> kFineBits;
        if (!any(is_in_bin)) break;
        place += select(is_in_bin && (direction > 0 ? other < key : other > key), Ints(direction), Ints(0));
        for_each_lane(is_in_bin && other == key, [&](int lane) {
          const bool is_passed = is_before(rows[first + lane + step], rows[first + lane]) == (direction > 0);
          place += select(items == first + lane, Ints(is_passed ? direction : 0), Ints(0));
        });
      }
    }
    return place;
  }

  HITWEAVE_FN void write(int place, int row, int key) const {
    const Input& input = work_.input;
    const Beam& beam = work_.beam;
    const int module = module_of(row);
    const int edge = ((key + (1 << (kFineBits - 1))) >> kFineBits) - module / 2 * event_.bins;
    const float z = input.z[first_ + row];
    event_.hits[place] = {input.x[first_ + row] - fused(z, beam.tx, beam.x),
                          input.y[first_ + row] - fused(z, beam.ty, beam.y), z,
                          as_floats(place | module << Hits::kModuleShift | edge << Hits::kEdgeShift)};
    event_.row[place] = row;
    event_.claim[place] = ~kTaken;
  }

  const Workspace& work_;
  const Event& event_;
  int first_, rows_;
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
