#pragma once

#include <cstdint>

#include "detectors/stt/kernels/check_hits.hpp"
#include "detectors/stt/kernels/surroundings.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Sorts the hits of a bunch by slot and time, so that no later stage sees the input's order. In a stream a bunch is a
/// core of consecutive rows, and all other hits within a drift time of those.
struct Bunches {
  static constexpr const char* kName = "Bunches";
  static constexpr int kThreads = 256;
  static constexpr int kRegisters = 40;
  struct Shared {
    int filled[kMaxGroups / 2];  // two counters of 16 bits in each
  };
  Workspace work;

  /// A real straw is blind for the rest of its drift time, but simulated ones fire hundreds of times for a curler.
  static constexpr int kMaxPileUp = 3;

  /// The rows that may hold a bunch's hits, and the times that it takes of them.
  struct Source {
    int first_tile, last_tile;
    TimeSpan times;
  };

  [[nodiscard]] HITWEAVE_FN Source open_stream_bunch(int bunch, BunchHeader& header) const {
    const Input& input = work.input;
    const double* clocks = input.place.clocks;
    const int first = bunch * input.bunch_tiles;
    const int last = min(first + input.bunch_tiles, input.n_tiles);
    TimeSpan core{kNever, -kNever};
    for (int tile = first; tile < last; ++tile)
      core = {min(core.first, work.tiles[tile].first), max(core.last, work.tiles[tile].last)};
    const int overlap = work.model->coincidence;
    const double from = static_cast<double>(core.first - 2 * overlap) / kTicksPerNs - input.most_delay_ns;
    const double to = static_cast<double>(core.last + 2 * overlap) / kTicksPerNs + input.most_delay_ns;
    Source source{first, last, {core.first - overlap, core.last + overlap}};
    if (to < input.place.from_ns - input.reach_ns || from > input.place.to_ns + input.reach_ns) {
      source.last_tile = first;
    } else {
      while (source.first_tile > 0 && clocks[source.first_tile - 1 + compute::kTilesAhead] + input.window_ns >= from)
        --source.first_tile;
      while (source.last_tile < input.n_tiles && clocks[source.last_tile] - input.window_ns <= to) ++source.last_tile;
    }
    header = {first * compute::kTileRows,
              min(last * compute::kTileRows, input.n_hits),
              0,
              0,
              source.first_tile / input.bunch_tiles,
              max((source.last_tile - 1) / input.bunch_tiles, bunch) + 1,
              core,
              core.last - core.first + 2 * overlap >= kTickRange,
              0};
    return source;
  }

  /// Runs `rows(first, count)` for each run of rows that has hits of the bunch.
  template <class Rows>
  HITWEAVE_FN void for_rows(const BunchHeader& header, const Source& source, Rows rows) const {
    if (!is_stream(work)) return rows(header.first_row, header.last_row - header.first_row);
    for (int tile = source.first_tile; tile < source.last_tile; ++tile) {
      if (work.tiles[tile].last < source.times.first || work.tiles[tile].first > source.times.last) continue;
      const int first = tile * compute::kTileRows;
      rows(first, min(compute::kTileRows, work.input.n_hits - first));
    }
  }

  /// Adds one to the counter of a slot's group, and returns what it was.
  HITWEAVE_FN static int count_in(Shared& shared, int slot) {
    const int group = slot / kSlotsPerGroup;
    const int shift = 16 * (group & 1);
    return static_cast<int>(static_cast<std::uint32_t>(atomic_add(shared.filled[group >> 1], 1 << shift)) >> shift &
                            0xFFFF);
  }

  /// Puts a hit in its place within its group.
  HITWEAVE_FN void place(const int* rows, const BunchIndex& index, int i) const {
    const int row = rows[i];
    const int slot = work.slot[row];
    const std::int64_t tick = work.tick[row];
    const int first = index.group_starts[slot / kSlotsPerGroup];
    const int last = index.group_starts[slot / kSlotsPerGroup + 1];
    const int entry = first + rank_among(last > first + 1 ? last - first : 0, [&](int j) {
                        const int other = rows[first + j];
                        return (work.slot[other] - slot) * kNever + work.tick[other] - tick < (other < row ? 1 : 0);
                      });
    index.words[entry] = static_cast<int>(static_cast<std::uint32_t>(tick) << kSlotBits) | slot;
    index.rows[entry] = row;
  }

  [[nodiscard]] HITWEAVE_FN bool is_repeat(const BunchIndex& index, int i) const {
    const auto tick_of = [&](int entry) { return work.tick[index.rows[entry]]; };
    int earlier = 0;
    for (int j = i - 1; j >= 0 && earlier < kMaxPileUp; --j) {
      if (index.slot_of(j) != index.slot_of(i) || tick_of(i) - tick_of(j) > work.model->coincidence) break;
      if (tick_of(j) == tick_of(i)) return true;
      earlier += tick_of(j) != tick_of(j + 1) ? 1 : 0;
    }
    return earlier == kMaxPileUp;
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
      return work.slot[row] >= 0 && work.tick[row] >= source.times.first && work.tick[row] <= source.times.last;
    };
    std::uint16_t* starts = work.group_starts + static_cast<std::int64_t>(bunch) * (work.n_groups + 1);
    const int words = work.n_groups / 2;
    const int room = is_stream(work) ? work.input.bunch_room : work.model->cuts.max_event_hits;

    team.for_each(words, [&](int word) { shared.filled[word] = 0; });
    int hits = 0;
    for_rows(header, source, [&](int first, int count) {
      // With a stuck clock every bunch would count the whole stream. The counters may overflow, but are then not used.
      if (hits > room) return;
      hits += static_cast<int>(team.sum(count, [&](int i) {
        if (!belongs(first + i)) return 0;
        count_in(shared, work.slot[first + i]);
        return 1;
      }));
    });
    team.once([&] {
      work.bunches[bunch] = header;
      work.bunches[bunch].first_entry = atomic_add(work.counts->entries, hits > room ? 0 : hits);
      work.bunches[bunch].is_given_up = hits > room ? 1 : 0;
      work.arc_rows.sizes[bunch] = 0;
    });
    // Neighbours that share its hits must not wait for triplets that it will never make.
    const bool is_unwanted = is_stream(work) && source.last_tile == source.first_tile;
    if (hits > room || is_unwanted) {
      team.for_each(work.n_groups + 1, [&](int group) { starts[group] = 0; });
      team.for_each(header.last_row - header.first_row, [&](int i) {
        const int row = header.first_row + i;
        work.state[row] = kTaken;
        Tally* tally = is_unwanted ? nullptr : tally_of(work, bunch, row);
        if (tally != nullptr) atomic_or(tally->status, status::kTooManyHits);
      });
      return;
    }

    int* rows = work.unsorted_rows + work.bunches[bunch].first_entry;
    const auto low = [&](int word) { return shared.filled[word] & 0xFFFF; };
    team.scan(
        words, [&](int word) { return low(word) + (shared.filled[word] >> 16 & 0xFFFF); },
        [&](int word, int before) {
          starts[2 * word] = static_cast<std::uint16_t>(before);
          starts[2 * word + 1] = static_cast<std::uint16_t>(before + low(word));
          shared.filled[word] = static_cast<int>(before | static_cast<std::uint32_t>(before + low(word)) << 16);
        });
    team.once([&] { starts[work.n_groups] = static_cast<std::uint16_t>(hits); });
    for_rows(header, source, [&](int first, int count) {
      team.for_each(count, [&](int i) {
        if (belongs(first + i)) rows[count_in(shared, work.slot[first + i])] = first + i;
      });
    });
    const BunchIndex index(work, bunch);
    team.for_each(hits, [&](int i) { place(rows, index, i); });
    team.for_each(hits, [&](int i) {
      const int row = index.rows[i];
      if (!is_repeat(index, i) || row < header.first_row || row >= header.last_row) return;
      work.state[row] = kTaken;
      if (Tally* tally = tally_of(work, bunch, row)) atomic_add(tally->set_aside[kRepeated], 1);
    });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
