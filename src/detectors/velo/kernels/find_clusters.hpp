#pragma once

#include "detectors/velo/kernels/decode.hpp"
#include "detectors/velo/kernels/exact.hpp"
#include "detectors/velo/kernels/mask.hpp"
#include "detectors/velo/kernels/retina.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN Sums sums_of_event(const Workspace& work, int event) {
  const int first = kPiecesPerWord * first_row(work.input, event);
  return {work.sums.size + first, work.sums.column + first, work.sums.row + first};
}

/// The arrays in which some sensors are clustered.
struct Bench {
  int *pieces, *parent, *linked;  // the pieces have kRoomBefore entries before them
};

/// From an event's input to the sums of its clusters. A team takes as many sensors at a time as fit into its shared
/// memory; only a sensor that is too full for that is worked on in the device's.
template <Method kMethod, int kWidth>
struct FindClusters {
  static constexpr const char* kName = "FindClusters";
  static constexpr int kThreads = kWidth;
  static constexpr int kRegisters = 48;
  static constexpr int kRoom = kOnGpu ? (kWidth > 32 ? 1024 : 320) : 1024;  // for pieces
  static constexpr int kMostWords = kRoom - kRoom / 16;
  struct Shared {
    DecodeMemory decoding;
    LinkCounts links;
    std::uint32_t is_odd;
    int words[kLanes + kRoom + kLanes];  // and then the parents
    int pieces[kRoomBefore + kRoom + kLanes];
    int linked[kRoom + kLanes];
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN int index_sensors(const Team& team, DecodeMemory& memory, int event, int* words) const {
    const int first = first_row(work.input, event);
    const int rows = first_row(work.input, event + 1) - first;
    const auto raw = [&] {
      return RawEvent(work.input.raw + first, rows, first_row(work.input, work.input.n_events) - first - rows);
    };
    if (work.input.sensor == nullptr && index_orderly_banks(team, *work.model, raw(), memory))
      return memory.start_of(kSensors);
    team.once([&] {
      memory.tally = {};
      memory.bank_kind = 0;
    });
    team.for_each(kSensors, [&](int sensor) {
      memory.source[sensor] = 0;
      memory.place[sensor] = ~0U;
    });
    const int n_words = work.input.sensor != nullptr ? gather_pixels(team, work, first, rows, memory, words)
                                                     : index_banks(team, work, raw(), memory);
    team.once([&] { memory.place[kSensors] = static_cast<std::uint32_t>(n_words); });
    return n_words;
  }

  /// Writes the clusters' sums to `out`, and returns how many there are.
  template <class Team>
  HITWEAVE_FN int cluster(const Team& team, const Bench& bench, int count, LinkCounts& links, const Sums& out) const {
    if constexpr (kMethod == Method::exact)
      return label_exactly(team, bench.pieces, {bench.parent}, count, bench.linked, links, out);
    return team.pack(count, count, [&](Ints items, auto keep) {
      PerLane<int> sizes{}, columns{}, rows{};
      for_each_lane(count_from(first_lane(items)) < count, [&](int lane) {
        const SumOf<int> sum = mask_cluster(bench.pieces, count, first_lane(items) + lane);
        sizes[lane] = sum.size;
        columns[lane] = sum.column;
        rows[lane] = sum.row;
      });
      append_sums(keep(sizes.get() > 0), {sizes.get(), columns.get(), rows.get()}, out);
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const Model& model = *work.model;
    DecodeMemory& memory = shared.decoding;
    const int first = kPiecesPerWord * first_row(work.input, event);
    const bool is_raw = work.input.sensor == nullptr;
    const std::uint32_t* raw = is_raw ? work.input.raw + first_row(work.input, event) : nullptr;
    const Sums sums = sums_of_event(work, event);
    const int n_words = index_sensors(team, memory, event, work.words + first);
    const bool is_retina = memory.bank_kind != 0;
    int clusters = is_retina ? read_retina_banks(team, work, raw, memory, work.words + first, sums) : 0;
    for (int sensor = 0, from = 0; from < n_words && !is_retina; from = memory.start_of(sensor)) {
      const int lowest = sensor++;
      for (int step = 128; step > 0; step /= 2)
        sensor += sensor + step <= kSensors && memory.start_of(sensor + step) - from <= kMostWords ? step : 0;
      const int size = memory.start_of(sensor) - from;
      const Sums out{sums.size + clusters, sums.column + clusters, sums.row + clusters};
      int* far_words = work.words + first + from;
      int* words = shared.words + kLanes;
      int* pieces = shared.pieces + kRoomBefore;

      const bool fits = size <= kMostWords;
      int count = kNotPlain;
      if (fits && is_raw && copy_banks(team, raw, memory, lowest, sensor - lowest, words))
        count = split_plain_words(team, model, words, size, pieces, kRoom, shared.is_odd);
      if (count == kNotPlain || count > kRoom) {
        if (is_raw) decode_banks(team, work, raw, memory, lowest, sensor - lowest, far_words);
        count = fits ? split_words(team, model, far_words, size, pieces, kRoom) : kRoom + 1;
      }

      if (count <= kRoom) {
        const Bench near{pieces, words, shared.linked};
        clusters += cluster(team, near, count, shared.links, out);
        continue;
      }
      const Bench far{work.pieces + first + (event + 1) * kSparePieces, work.parent + first, work.linked + first};
      count = split_words(team, model, far_words, size, far.pieces, kPiecesPerWord * size);
      clusters += cluster(team, far, count, shared.links, out);
    }
    team.once([&] {
      write_event(work.events, event, shared.decoding.tally, clusters);
      // A table that is not needed gets no prefix sums, and stays empty.
      if (event == 0) *work.cluster_rows.total = *work.position_rows.total = 0;
    });
  }
};

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
