#pragma once

#include <cstdint>

#include "detectors/straws/kernels/check_hits.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN std::uint16_t* group_starts_of(const Hits& hits, int bunch) {
  return hits.group_starts + static_cast<std::int64_t>(bunch) * (hits.n_groups + 1);
}

/// Sorts the hits of a bunch, so that no later stage sees the input's order. In a stream a bunch is a core of
/// consecutive rows, and all other hits within a drift time of those.
///
/// A tracker's `Order` is made from its workspace and a bunch's header. It has `kMaxGroups`, `group_of(row)`,
/// `goes_before(row, other_row)` within a group, `enter(entry, row)`, and `is_repeat(first_entry, i)`.
template <class Workspace, class Order>
struct Bunches {
  static constexpr const char* kName = "Bunches";
  static constexpr int kThreads = 256;
  static constexpr int kRegisters = 40;
  struct Shared {
    int filled[Order::kMaxGroups / 2];  // two counters of 16 bits in each
    int listed;
  };
  Workspace work;

  /// The rows that may hold a bunch's hits, and the times that it takes of them.
  struct Source {
    int first_tile, last_tile;
    TimeSpan times;
    bool is_unwanted = false;  // it is too far from what the slice owns to bear on that
  };

  [[nodiscard]] HITWEAVE_FN Source open_stream_bunch(int bunch, BunchHeader& header) const {
    const Input& input = work.input;
    const double* clocks = input.place.clocks;
    const int first = bunch * input.bunch_tiles;
    const int last = min(first + input.bunch_tiles, input.n_tiles);
    TimeSpan core{kNever, -kNever};
    for (int tile = first; tile < last; ++tile)
      core = {min(core.first, work.tiles[tile].first), max(core.last, work.tiles[tile].last)};
    const double from = static_cast<double>(core.first - 2 * input.stray) / kTicksPerNs - work.wiring.most_delay_ns;
    const double to = static_cast<double>(core.last + 2 * input.stray) / kTicksPerNs + work.wiring.most_delay_ns;
    Source source{first, last, {core.first - input.overlap, core.last + input.overlap}};
    source.is_unwanted = core.first > core.last || to < input.place.from_ns - input.reach_ns ||
                         from > input.place.to_ns + input.reach_ns;
    while (source.first_tile > 0 && clocks[source.first_tile - 1 + compute::kTilesAhead] + input.window_ns >= from)
      --source.first_tile;
    while (source.last_tile < input.n_tiles && clocks[source.last_tile] - input.window_ns <= to) ++source.last_tile;
    header = {first * compute::kTileRows,
              min(last * compute::kTileRows, input.n_hits),
              0,
              0,
              source.first_tile / input.bunch_tiles,
              max((source.last_tile - 1) / input.bunch_tiles, bunch) + 1,
              core,
              0};
    return source;
  }

  /// Runs `rows(first, count)` for each run of rows that has hits of the bunch.
  template <class Rows>
  HITWEAVE_FN void for_rows(const BunchHeader& header, const Source& source, Rows rows) const {
    if (!is_stream(work)) return rows(header.first_row, header.last_row - header.first_row);
    for (int tile = source.first_tile; tile < source.last_tile && !source.is_unwanted; ++tile) {
      if (work.tiles[tile].last < source.times.first || work.tiles[tile].first > source.times.last) continue;
      const int first = tile * compute::kTileRows;
      rows(first, min(compute::kTileRows, work.input.n_hits - first));
    }
  }

  /// Adds one to the counter of a group, and returns what it was.
  HITWEAVE_FN static int count_in(Shared& shared, int group) {
    const int shift = 16 * (group & 1);
    return static_cast<int>(static_cast<std::uint32_t>(atomic_add(shared.filled[group >> 1], 1 << shift)) >> shift &
                            0xFFFF);
  }

  /// Neighbours that share its hits must not wait for seeds that it will never make.
  template <class Team>
  HITWEAVE_FN void leave_empty(const Team& team, int bunch, bool is_unwanted) const {
    const BunchHeader& header = work.bunches[bunch];
    team.for_each(work.n_groups + 1, [&](int group) { group_starts_of(work, bunch)[group] = 0; });
    team.for_each(header.last_row - header.first_row, [&](int i) {
      const int row = header.first_row + i;
      if (work.slot[row] == kOfOtherPart) return;
      work.state[row] = kTaken;
      Tally* tally = is_unwanted ? nullptr : tally_of(work, bunch, row);
      if (tally != nullptr) atomic_or(tally->status, status::kTooManyHits);
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int bunch) const {
    BunchHeader header{};
    Source source{0, 0, {-kNever, kNever}};
    if (is_stream(work)) {
      source = open_stream_bunch(bunch, header);
    } else {
      header = work.bunches[bunch];
    }
    const auto belongs = [&](int row) {
      const std::int64_t tick = work.tick[row];
      return static_cast<bool>(static_cast<int>(work.slot[row] >= 0) & static_cast<int>(tick >= source.times.first) &
                               static_cast<int>(tick <= source.times.last));
    };
    const int words = work.n_groups / 2;
    const int room = work.input.bunch_room;
    const Order order(work, header);

    int hits = 0;
    for_rows(header, source, [&](int first, int count) {
      // With a stuck clock every bunch would count the whole stream.
      if (hits <= room) hits += static_cast<int>(team.sum(count, [&](int i) { return belongs(first + i); }));
    });
    team.once([&] {
      work.bunches[bunch] = header;
      work.bunches[bunch].first_entry = atomic_add(*work.n_entries, hits > room ? 0 : hits);
      work.bunches[bunch].is_given_up = hits > room ? 1 : 0;
    });
    if (hits > room || source.is_unwanted) return leave_empty(team, bunch, source.is_unwanted);

    const int first_entry = work.bunches[bunch].first_entry;
    int* unsorted = work.unsorted_rows + first_entry;
    std::uint16_t* starts = group_starts_of(work, bunch);
    int* rows = work.entry_rows + first_entry;
    std::uint16_t* groups = work.listed_groups + first_entry;
    std::uint16_t* dealt_groups = work.unsorted_groups + first_entry;
    team.for_each(words, [&](int word) { shared.filled[word] = 0; });
    team.once([&] { shared.listed = 0; });
    for_rows(header, source, [&](int first, int count) {
      team.for_those(
          count, [&](int i) { return belongs(first + i); },
          [&](int i) {
            const int place = atomic_add(shared.listed, 1);
            const int group = groups[place] = static_cast<std::uint16_t>(order.group_of(first + i));
            rows[place] = first + i;
            count_in(shared, group);
          });
    });
    const auto low = [&](int word) { return shared.filled[word] & 0xFFFF; };
    team.scan(
        words, [&](int word) { return low(word) + (shared.filled[word] >> 16 & 0xFFFF); },
        [&](int word, int before) {
          starts[2 * word] = static_cast<std::uint16_t>(before);
          starts[2 * word + 1] = static_cast<std::uint16_t>(before + low(word));
          shared.filled[word] = static_cast<int>(before | static_cast<std::uint32_t>(before + low(word)) << 16);
        });
    team.once([&] { starts[work.n_groups] = static_cast<std::uint16_t>(hits); });
    team.for_each(hits, [&](int i) {
      const int place = count_in(shared, groups[i]);
      unsorted[place] = rows[i];
      dealt_groups[place] = groups[i];
    });
    team.for_each(hits, [&](int i) {
      const int row = unsorted[i];
      const int group = dealt_groups[i];
      const int first = starts[group];
      const int size = starts[group + 1] - first;
      const int entry = first_entry + first + rank_among(size > 1 ? size : 0, [&](int j) {
                          return order.goes_before(unsorted[first + j], row);
                        });
      work.entry_rows[entry] = row;
      order.enter(entry, row);
    });
    team.for_each(hits, [&](int i) {
      const int row = work.entry_rows[first_entry + i];
      if (!order.is_repeat(first_entry, i) || row < header.first_row || row >= header.last_row) return;
      work.state[row] = kTaken;
      if (Tally* tally = tally_of(work, bunch, row)) atomic_add(tally->set_aside[kRepeated], 1);
    });
  }
};

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
