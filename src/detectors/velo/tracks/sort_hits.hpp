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

  template <class Team>
  HITWEAVE_FN void count_unusable(const Team& team, Tally& tally) const {
    team.for_lanes(rows_, [&](Ints items, Mask live) {
      const Rows own = read(items);
      if (any(live && own.is_bad)) atomic_add(tally.bad, count_true(live && own.is_bad));
      if (any(live && own.is_masked)) atomic_add(tally.masked, count_true(live && own.is_masked));
    });
  }

  /// Returns how many hits are usable.
  template <class Team>
  HITWEAVE_FN int sort(const Team& team, Tally& tally) const {
    // The search has no use for these buffers yet.
    const Event& event = event_;
    int* const keys = event.links;
    int* const slots = event.scored_tags;
    int* const keys_by_bin = reinterpret_cast<int*>(event.claim) + kWidestLanes;
    int* const rows_by_bin = event.free_before;
    team.for_lanes(event.cell_words(),
                   [&](Ints items, Mask /*live*/) { store(event.cells + first_lane(items), Ints(0)); });
    team.for_lanes(rows_, [&](Ints items, Mask /*live*/) { store(keys + first_lane(items), keys_of(read(items))); });
    team.for_each(rows_, [&](int row) {
      if (keys[row] < 0) return;
      const int cell = keys[row] >> kFineBits;
      const int shift = (cell & 1) * 16;
      slots[row] = atomic_add(event.cells[cell >> 1], 1 << shift) >> shift & 0xFFFF;
      if (slots[row] == kMostInBin) atomic_or(tally.status, status::kTooComplex);
    });
    if (tally.status != 0) return 0;
    const int count = add_up_cells(team);
    team.for_each(rows_, [keys, slots, keys_by_bin, rows_by_bin, cells = event.cells](int row) {
      const int key = keys[row];
      if (key < 0) return;
      const int at = half_of(cells, key >> kFineBits) + slots[row];
      keys_by_bin[at] = key;
      rows_by_bin[at] = row;
    });
    team.for_each(2 * kLanes, [&](int i) { keys_by_bin[i < kLanes ? i - kLanes : count + i - kLanes] = -1; });
    team.for_lanes(count, [&](Ints items, Mask live) {
      const int first = first_lane(items);
      const Ints places = places_of(items, live, keys_by_bin, rows_by_bin);
      store(slots + first, places);
      store(keys + first, tags_of(places, load(keys_by_bin + first)));
    });
    write_hits(team, count, rows_by_bin, slots, keys);
    // The first pass reads a little past the last hit.
    team.for_each(kNearest, [&](int i) { event.hits[count + i] = {}; });

    // No hit is claimed yet, but the one after the last is never free.
    static_assert(kTaken == 0);
    team.for_lanes(count + 1, [&](Ints items, Mask /*live*/) {
      store(reinterpret_cast<int*>(event.claim) + first_lane(items), select(items < count, Ints(-1), Ints(0)));
    });
    return count;
  }

 private:
  /// A key is a hit's cell, above its place within the bin. The lowest bit is its side.
  static constexpr int kFineBits = 16;

  /// Consecutive rows of the input. Those of a table may be set aside.
  struct Rows {
    Floats x, y, z;
    Ints module;
    Mask is_bad, is_masked;
  };

  [[nodiscard]] HITWEAVE_FN Rows read(Ints items) const {
    const Input& input = work_.input;
    const Ints rows = min(items, Ints(rows_ - 1));
    const auto of = [&](const auto* column) { return load_within(column + first_, rows_, rows); };
    Rows own{of(input.x), of(input.y), of(input.z), 0, false, false};
    if (!work_.reads_table) {
      own.module = load(input.small_module + first_ + first_lane(rows));
      return own;
    }
    own.module = clamp(of(input.module), 0, kModules - 1);
    own.is_bad = !(own.module == of(input.module) && abs(own.x) < kMostOffAxisMm && abs(own.y) < kMostOffAxisMm &&
                   abs(own.z - gather(work_.layout->module_z, own.module)) < kMostOffModuleMm);
    own.is_masked = !own.is_bad && gather(work_.layout->live_sensors, own.module) == 0;
    return own;
  }

  /// -1 for a hit that is set aside.
  [[nodiscard]] HITWEAVE_FN Ints keys_of(const Rows& rows) const {
    const Beam& beam = work_.beam;
    const Mask live = !(rows.is_bad || rows.is_masked);
    const Floats x = select(live, rows.x, Floats(0.0F));
    const Floats y = select(live, rows.y, Floats(0.0F));
    const Floats z = select(live, rows.z, Floats(0.0F));
    const Floats turn = turn_of(x - fused(z, beam.tx, beam.x), y - fused(z, beam.ty, beam.y));
    const int steps = event_.bins << kFineBits;
    const Ints step = min(truncate(turn * to_float(steps)), Ints(steps - 1));
    return select(live, (rows.module >> 1) * steps + (step & ~1) + (rows.module & 1), Ints(-1));
  }

  /// Turns the cells' counts into their starts.
  template <class Team>
  HITWEAVE_FN int add_up_cells(const Team& team) const {
    int* const cells = event_.cells;
    const auto sum_of_halves = [](int word) { return (word & 0xFFFF) + (word >> 16); };
    const auto starts_from = [](int start, int counts) { return start | (start + (counts & 0xFFFF)) << 16; };
    return team.scan(
        event_.cell_words() / 2, [&](int i) { return sum_of_halves(cells[2 * i] + cells[2 * i + 1]); },
        [&](int i, int start) {
          const int counts = cells[2 * i];
          cells[2 * i] = starts_from(start, counts);
          cells[2 * i + 1] = starts_from(start + sum_of_halves(counts), cells[2 * i + 1]);
        });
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
        is_in_bin = is_in_bin && (other >> kFineBits) == (key >> kFineBits);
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

  [[nodiscard]] HITWEAVE_FN Ints tags_of(Ints places, Ints keys) const {
    const Ints cell = keys >> kFineBits;
    const Ints station = truncate((to_float(cell) + 0.5F) * (1 / to_float(event_.bins)));
    const Ints edge = cell - station * event_.bins + (keys >> (kFineBits - 1) & 1);
    return places | (station * 2 + (keys & 1)) << Hits::kModuleShift | edge << Hits::kEdgeShift;
  }

  template <class Team>
  HITWEAVE_FN void write_hits(const Team& team, int count, const int* rows, const int* places, const int* tags) const {
    const float* const x = work_.input.x + first_;
    const float* const y = work_.input.y + first_;
    const float* const z = work_.input.z + first_;
    const Beam beam = work_.beam;
    Hit* const hits = event_.hits;
    team.for_each(count, [&](int i) {
      const int row = rows[i];
      hits[places[i]] = {x[row] - fused(z[row], beam.tx, beam.x), y[row] - fused(z[row], beam.ty, beam.y), z[row],
                         as_floats(tags[i])};
    });
    if (work_.track_hit != nullptr)
      team.for_each(count, [&](int i) { event_.row[places[i]] = static_cast<std::uint16_t>(rows[i]); });
  }

  const Workspace& work_;
  const Event& event_;
  int first_, rows_;
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
