#pragma once

// From an event's banks or pixels to its pieces, in order, whatever the order of the input.

#include <cstdint>

#include "detectors/velo/kernels/banks.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

struct DecodeMemory {
  int source[kSensors];  // a count of its banks or pixels, and then where its bank's words are in the event
  std::uint32_t place[kSensors + 1];  // its bank, and then where its words begin among those of all sensors
  Tally tally;
  std::uint32_t bank_kind;  // kRetinaBank if any bank is one

  [[nodiscard]] HITWEAVE_FN int start_of(int sensor) const { return static_cast<int>(place[sensor]); }
};

/// Two flags in a `source`. The first says that the bank has a second sensor's words too. The second says that it
/// cannot just be copied, for that or another reason. Retina banks are never copied, so for them the second means that
/// they count in eighths of a pixel.
inline constexpr int kSharedBank = 1 << 29;
inline constexpr int kAwkwardBank = 1 << 30;

HITWEAVE_FN void add_to(Tally& total, const Tally& own) {
  if (own.bad > 0) atomic_add(total.bad, own.bad);
  if (own.masked > 0) atomic_add(total.masked, own.masked);
}

/// Shell's sort needs no memory, and little time for words that are nearly in order.
HITWEAVE_FN void sort_words(int* words, int count) {
  for (int gap = count; gap > 1;) {
    gap = gap < 8 ? 1 : (gap * 4 / 9) | 1;
    for (int i = gap; i < count; ++i) {
      const int own = words[i];
      int place = i;
      for (; place >= gap && words[place - gap] > own; place -= gap) words[place] = words[place - gap];
      words[place] = own;
    }
  }
}

/// Sorts a sensor's words, and joins those of one super-pixel. Spare places get no pixels.
HITWEAVE_FN void sort_and_join(int* words, int count) {
  sort_words(words, count);
  for (int i = 1; i < count; ++i) {
    if (words[i] >> kRowShift != words[i - 1] >> kRowShift) continue;
    words[i] |= words[i - 1];
    words[i - 1] = 0;
  }
}

HITWEAVE_FN void decode_bank(const Bank& bank, const SensorDecoder& decoder, int* to, Tally& total) {
  Tally tally{};
  int last = -1;
  bool is_in_order = true;
  for (int i = 0; i < bank.n_words; ++i) {
    const int word = to[i] = decoder.owns(bank.words[i], bank.n_sensors) ? decoder.decode(bank.words[i], tally) : 0;
    is_in_order = is_in_order && (word == 0 || word > last);
    last = word == 0 ? last : word | 0xFF;
  }
  if (!is_in_order) sort_and_join(to, bank.n_words);
  add_to(total, tally);
}

/// The short way: where each sensor has a sound bank, and they are in order, the event's table already says where their
/// words begin. Returns whether that is so.
template <class Team>
HITWEAVE_FN bool index_orderly_banks(const Team& team, const Model& model, const RawEvent& raw, DecodeMemory& memory) {
  static_assert(kSensors % kLanes == 0);
  if (raw.n_banks() != kSensors) return false;
  const int sound = team.pack(kSensors, 0, [&](Ints sensors, auto keep) {
    const int first = first_lane(sensors);
    const OwnBanks banks = raw.own_banks(sensors);
    const Mask may_be_plain =
        load(model.mask_page + first) < 0 && banks.offset + banks.n_words < raw.readable() - (kLanes - 2);
    keep(banks.is_sound);
    store(reinterpret_cast<int*>(memory.place) + first, banks.words_before);
    store(memory.source + first, select(may_be_plain || banks.n_words == 0, banks.offset, banks.offset | kAwkwardBank));
  });
  if (sound < kSensors) return false;
  team.once([&] {
    const int n_words = memory.start_of(kSensors - 1) + raw.bank(kSensors - 1).n_words;
    memory.place[kSensors] = static_cast<std::uint32_t>(n_words);
    memory.tally = {n_words, 0, 0, 0};
    memory.bank_kind = 0;
  });
  return true;
}

/// Finds each sensor's bank, and returns how many words they have.
template <class Team>
HITWEAVE_FN int index_banks(const Team& team, const Workspace& work, const RawEvent& raw, DecodeMemory& memory) {
  const auto misplaced = team.sum(raw.n_banks(), [&](int bank) {
    if (!raw.is_in_place(bank)) return 1;
    if (raw.is_retina(bank)) atomic_or(memory.bank_kind, lhcb::kRetinaBank);
    return 0;
  });
  if (!raw.has_table() || misplaced > 0) {
    team.once([&] {
      memory.tally.corrupt_banks = max(raw.n_banks(), 1);
      memory.bank_kind = 0;
    });
    return 0;
  }
  const auto hits = team.sum(raw.n_banks(), [&](int index) {
    const Bank bank = raw.bank(index, memory.bank_kind);
    if (bank.n_sensors == 0) atomic_add(memory.tally.corrupt_banks, 1);
    for (int sensor = bank.first_sensor; sensor < bank.first_sensor + bank.n_sensors; ++sensor) {
      atomic_add(memory.source[sensor], 1);
      atomic_min(memory.place[sensor], static_cast<std::uint32_t>(index));
    }
    return bank.n_words;
  });
  team.once([&] { memory.tally.hits = static_cast<int>(hits); });

  // Of two banks for one sensor, at least one has the wrong source id.
  const auto bank_of = [&](int sensor) {
    return memory.source[sensor] == 1 ? raw.bank(static_cast<int>(memory.place[sensor]), memory.bank_kind) : Bank{};
  };
  return team.scan(
      kSensors, [&](int sensor) { return bank_of(sensor).n_words; },
      [&](int sensor, int first) {
        if (memory.source[sensor] > 1) atomic_add(memory.tally.corrupt_banks, 1);
        const Bank bank = bank_of(sensor);
        memory.place[sensor] = static_cast<std::uint32_t>(first);
        const bool may_be_plain = memory.bank_kind != 0 ? bank.version > 2
                                                        : bank.n_sensors == 1 && work.model->mask_page[sensor] < 0 &&
                                                              raw.words_after(bank) >= kLanes - 1;
        memory.source[sensor] = bank.n_words == 0 ? 0
                                                  : raw.offset_of(bank) | (bank.n_sensors == 2 ? kSharedBank : 0) |
                                                        (may_be_plain ? 0 : kAwkwardBank);
      });
}

/// Copies the words of some sensors as they are, each with its sensor. Returns false if a bank cannot just be copied.
template <class Team>
HITWEAVE_FN bool copy_banks(const Team& team, const std::uint32_t* raw, const DecodeMemory& memory, int first_sensor,
                            int sensors, int* words) {
  constexpr int kWordBits = (1 << kSensorShift) - 1;
  constexpr int kStride = kLanes > 4 ? kLanes : 4;  // lanes or threads for a bank
  constexpr int kAtOnce = kOnGpu ? 6 : 1;           // reads, which a thread then waits for together
  if (team.sum(sensors, [&](int i) { return memory.source[first_sensor + i] >= kAwkwardBank; }) > 0) return false;

  const int before_first = memory.start_of(first_sensor);
  team.for_lanes(sensors * kStride, [&](Ints items, Mask /*live*/) {
    const auto item = static_cast<unsigned>(first_lane(items));
    const int sensor = first_sensor + static_cast<int>(item / kStride);
    const int* from = reinterpret_cast<const int*>(raw) + memory.source[sensor];
    int* to = words + memory.start_of(sensor) - before_first;
    const int count = memory.start_of(sensor + 1) - memory.start_of(sensor);
    HITWEAVE_ROLLED
    for (auto i = static_cast<int>(item % kStride); i < count; i += kAtOnce * kStride) {
      Ints read[kAtOnce];
      HITWEAVE_UNROLLED
      for (int j = 0; j < kAtOnce; ++j) read[j] = i + j * kStride < count ? load(from + i + j * kStride) : Ints(0);
      HITWEAVE_UNROLLED
      for (int j = 0; j < kAtOnce; ++j) {
        if (i + j * kStride < count) store(to + i + j * kStride, (read[j] & kWordBits) | sensor << kSensorShift);
      }
    }
  });
  return true;
}

/// Writes the words of some sensors in order, perhaps with empty ones between them, whatever their banks are like.
template <class Team>
HITWEAVE_FN void decode_banks(const Team& team, const Workspace& work, const std::uint32_t* raw, DecodeMemory& memory,
                              int first_sensor, int sensors, int* words) {
  team.for_each(sensors, [&](int i) {
    const int sensor = first_sensor + i;
    const int source = memory.source[sensor];
    const Bank bank{raw + source % kSharedBank, memory.start_of(sensor + 1) - memory.start_of(sensor), sensor,
                    (source & kSharedBank) != 0 ? 2 : 1};
    decode_bank(bank, SensorDecoder(work, sensor), words + memory.start_of(sensor) - memory.start_of(first_sensor),
                memory.tally);
  });
}

HITWEAVE_FN std::uint32_t word_of_pixel(int column, int row) {
  return static_cast<std::uint32_t>(column / 2 << kColumnShift | row / 4 << kRowShift |
                                    1 << (column % 2 * 4 + row % 4));
}

/// Writes the words of a table of pixels in order, with empty ones between them, and returns how many there are.
template <class Team>
HITWEAVE_FN int gather_pixels(const Team& team, const Workspace& work, int first_row, int rows, DecodeMemory& memory,
                              int* words) {
  const int* sensors = work.input.sensor + first_row;
  const int* columns = work.input.column + first_row;
  const int* pixel_rows = work.input.row + first_row;
  const auto below = [](int value, int limit) { return value >= 0 && value < limit; };
  const auto exists = [&](int i) {
    return below(sensors[i], kSensors) && below(columns[i], lhcb::kColumns) && below(pixel_rows[i], lhcb::kRows);
  };
  team.for_each(rows, [&](int i) {
    if (exists(i)) atomic_add(memory.source[sensors[i]], 1);
  });
  const int pixels = team.scan(
      kSensors, [&](int sensor) { return memory.source[sensor]; },
      [&](int sensor, int first) { memory.place[sensor] = static_cast<std::uint32_t>(memory.source[sensor] = first); });
  team.once([&] { memory.tally = {rows, rows - pixels, 0, 0}; });
  team.for_each(rows, [&](int i) {
    if (!exists(i)) return;
    Tally tally{};
    words[atomic_add(memory.source[sensors[i]], 1)] =
        SensorDecoder(work, sensors[i]).decode(word_of_pixel(columns[i], pixel_rows[i]), tally);
    add_to(memory.tally, tally);
  });
  team.for_each(kSensors, [&](int sensor) {
    const auto first = static_cast<int>(memory.place[sensor]);
    sort_and_join(words + first, memory.source[sensor] - first);
  });
  return pixels;
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
