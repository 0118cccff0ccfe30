#pragma once

#include "compute/kernel.hpp"
#include "velo/kernels/decode.hpp"
#include "velo/kernels/exact.hpp"
#include "velo/kernels/mask.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN int first_row(const Input& input, int event) {
  return static_cast<int>(input.event_offsets[event] - input.event_offsets[0]);
}

HITWEAVE_FN Sums sums_of_event(const Workspace& work, int event) {
  const int first = kPiecesPerWord * first_row(work.input, event);
  return {work.sums.size + first, work.sums.column + first, work.sums.row + first};
}

/// From an event's input to the sums of its clusters. The steps are one kernel so that they meet in the cache.
template <Method kMethod>
struct FindClusters {
  static constexpr const char* kName = "FindClusters";
  struct Shared {
    DecodeMemory decoding;
    int n_hooked;
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN int find_pieces(const Team& team, DecodeMemory& memory, int event, int* words, int* pieces) const {
    const int first = first_row(work.input, event);
    const int rows = first_row(work.input, event + 1) - first;
    team.once([&] { memory.tally = {}; });
    team.for_each(kSensors, [&](int sensor) {
      memory.count[sensor] = 0;
      memory.place[sensor] = ~0U;
    });
    const int n_words = work.input.sensor == nullptr
                            ? decode_banks(team, work, RawEvent(work.input.raw + first, rows), memory, words)
                            : gather_pixels(team, work, first, rows, memory, words);
    const Model& model = *work.model;
    return team.scan(
        n_words, [&](int i) { return count_pieces(model, words[i]); },
        [&](int i, int place) { write_pieces(model, words[i], pieces + place); });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const int first = kPiecesPerWord * first_row(work.input, event);
    const Sums sums = sums_of_event(work, event);
    int* pieces = work.pieces + first;
    const int count = find_pieces(team, shared.decoding, event, sums.column, pieces);

    if constexpr (kMethod == Method::exact) {
      label_exactly(team, {pieces, work.parent + first}, count, work.linked + first, shared.n_hooked, sums);
    } else {
      team.for_each(count, [&](int piece) {
        const SumOf<int> sum = mask_cluster(pieces, count, piece);
        sums.size[piece] = sum.size;
        sums.column[piece] = sum.column;
        sums.row[piece] = sum.row;
      });
    }

    // In place: all lanes have read before any writes, and none writes ahead of itself.
    const int clusters = team.pack(count, count, [&](Ints items, auto keep) {
      const int at = first_lane(items);
      const SumOf<Ints> sum{load(sums.size + at), load(sums.column + at), load(sums.row + at)};
      const Packer packer = keep(sum.size > 0);
      packer(sums.size, sum.size);
      packer(sums.column, sum.column);
      packer(sums.row, sum.row);
    });
    team.once([&] { write_event(work.events, event, shared.decoding.tally, clusters); });
  }
};

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
