#pragma once

// From an event's banks or pixels to its pieces, in order, whatever the order of the input.

#include <cstdint>

#include "compute/kernel.hpp"
#include "velo/kernels/banks.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

struct DecodeMemory {
  int count[kSensors];            // of its banks, or its pixels
  std::uint32_t place[kSensors];  // its bank, and then where its words begin
  Tally tally;
};

HITWEAVE_FN void add_to(Tally& total, const Tally& own) {
  if (own.bad > 0) atomic_add(total.bad, own.bad);
  if (own.masked > 0) atomic_add(total.masked, own.masked);
}

/// Sorts a sensor's words, and joins those of one super-pixel. Spare places get no pixels.
HITWEAVE_FN void sort_and_join(int* words, int count) {
  // Shell's sort needs no memory, and little time for words that are nearly in order.
  for (int gap = count; gap > 1;) {
    gap = gap < 8 ? 1 : (gap * 4 / 9) | 1;
    for (int i = gap; i < count; ++i) {
      const int own = words[i];
      int place = i;
      for (; place >= gap && words[place - gap] > own; place -= gap) words[place] = words[place - gap];
      words[place] = own;
    }
  }
  for (int i = 1; i < count; ++i) {
    if (words[i] >> kRowShift != words[i - 1] >> kRowShift) continue;
    words[i] |= words[i - 1];
    words[i - 1] = 0;
  }
}

/// The usual case, a bank whose words are in order and within the sensor. False if this one is not.
HITWEAVE_FN bool copy_plain_bank(const Bank& bank, int sensor, int* __restrict to) {
  constexpr int kWordBits = (1 << kSensorShift) - 1;
  const int* __restrict from = reinterpret_cast<const int*>(bank.words);
  Mask is_odd = false;
  for (int i = 0; i < bank.n_words; i += kLanes) {
    const Ints items = count_from(i);
    const Ints word = load(from + i) & kWordBits;
    const Ints before = select(items > 0, (load(from + i - 1) & kWordBits) | 0xFF, Ints(-1));
    is_odd = is_odd || (items < bank.n_words && (before >= word || word >= lhcb::kSuperColumns << kColumnShift));
    store(to + i, word | sensor << kSensorShift);
  }
  return !any(is_odd);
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

/// Writes the event's words in order, with empty ones between them, and returns how many there are.
template <class Team>
HITWEAVE_FN int decode_banks(const Team& team, const Workspace& work, const RawEvent& raw, DecodeMemory& memory,
                             int* words) {
  if (!raw.has_table() || team.sum(raw.n_banks(), [&](int bank) { return raw.is_in_place(bank) ? 0 : 1; }) > 0) {
    team.once([&] { memory.tally.corrupt_banks = max(raw.n_banks(), 1); });
    return 0;
  }
  const auto hits = team.sum(raw.n_banks(), [&](int index) {
    const Bank bank = raw.bank(index);
    if (bank.n_sensors == 0) atomic_add(memory.tally.corrupt_banks, 1);
    for (int sensor = bank.first_sensor; sensor < bank.first_sensor + bank.n_sensors; ++sensor) {
      atomic_add(memory.count[sensor], 1);
      atomic_min(memory.place[sensor], static_cast<std::uint32_t>(index));
    }
    return bank.n_words;
  });
  team.once([&] { memory.tally.hits = static_cast<int>(hits); });

  // Of two banks for one sensor, at least one has the wrong source id.
  const auto bank_of = [&](int sensor) {
    return memory.count[sensor] == 1 ? raw.bank(static_cast<int>(memory.place[sensor])) : Bank{};
  };
  return team.scan(
      kSensors, [&](int sensor) { return bank_of(sensor).n_words; },
      [&](int sensor, int first) {
        if (memory.count[sensor] > 1) atomic_add(memory.tally.corrupt_banks, 1);
        const Bank bank = bank_of(sensor);
        memory.place[sensor] = static_cast<std::uint32_t>(first);
        const SensorDecoder decoder(work, sensor);
        const bool may_be_plain = bank.n_sensors == 1 && decoder.mask == nullptr && raw.words_after(bank) >= kLanes - 1;
        if (!may_be_plain || !copy_plain_bank(bank, sensor, words + first))
          decode_bank(bank, decoder, words + first, memory.tally);
      });
}

/// The same for a table of pixels.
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
    if (exists(i)) atomic_add(memory.count[sensors[i]], 1);
  });
  const int pixels = team.scan(
      kSensors, [&](int sensor) { return memory.count[sensor]; },
      [&](int sensor, int first) { memory.place[sensor] = static_cast<std::uint32_t>(memory.count[sensor] = first); });
  team.once([&] { memory.tally = {rows, rows - pixels, 0, 0}; });
  team.for_each(rows, [&](int i) {
    if (!exists(i)) return;
    const int raw =
        columns[i] / 2 << kColumnShift | pixel_rows[i] / 4 << kRowShift | 1 << (columns[i] % 2 * 4 + pixel_rows[i] % 4);
    Tally tally{};
    words[atomic_add(memory.count[sensors[i]], 1)] =
        SensorDecoder(work, sensors[i]).decode(static_cast<std::uint32_t>(raw), tally);
    add_to(memory.tally, tally);
  });
  team.for_each(kSensors, [&](int sensor) {
    const auto first = static_cast<int>(memory.place[sensor]);
    sort_and_join(words + first, memory.count[sensor] - first);
  });
  return pixels;
}

/// Within two columns, pixels touch exactly if their rows do. So the lit rows must be one run.
HITWEAVE_FN Mask is_one_piece(Ints word) {
  const Ints rows = (word | word >> 4) & 15;
  return rows > 0 && ((rows + (rows & (0 - rows))) & rows) == 0;
}

HITWEAVE_FN int count_pieces(const Model& model, int word) {
  const int pixels = word & 0xFF;
  return static_cast<int>(pixels != 0) + static_cast<int>(model.lower_piece[pixels] != pixels);
}

HITWEAVE_FN void write_pieces(const Model& model, int word, int* pieces) {
  const int pixels = word & 0xFF;
  const int lower = model.lower_piece[pixels];
  if (pixels != 0) pieces[0] = word - pixels + lower;
  if (lower != pixels) pieces[1] = word - lower;
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
