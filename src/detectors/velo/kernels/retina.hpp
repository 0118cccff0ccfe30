#pragma once

// Banks of the clusters that the readout's FPGAs find in Run 3. A word has a cluster's mean row, and above that its
// mean column: in eighths of a pixel in version 2, and in quarters from version 3 on.

#include "detectors/velo/kernels/decode.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// A *place* is a cluster's column above its row, both in eighths.
inline constexpr int kEighths = 8;
inline constexpr int kPlaceRowBits = 11;

/// Writes a sensor's places in order, each once, and returns how many there are.
HITWEAVE_FN int read_retina_bank(const Bank& bank, bool is_in_eighths, const SensorDecoder& decoder, int* places,
                                 Tally& total) {
  constexpr int kSecondSensorShift = 22;
  Tally tally{};
  int count = 0;
  for (int i = 0; i < bank.n_words; ++i) {
    const std::uint32_t word = bank.words[i];
    if (word == 0 || (bank.n_sensors == 2 && static_cast<int>(word >> kSecondSensorShift & 1) != decoder.sensor % 2))
      continue;
    const auto row = static_cast<int>(is_in_eighths ? word & 0x7FF : (word & 0x3FF) * 2);
    const auto column = static_cast<int>(is_in_eighths ? word >> 11 & 0x1FFF : (word >> 10 & 0xFFF) * 2);
    // A cluster is masked with the pixel that its mean lies in.
    if ((decoder.decode(word_of_pixel(column / kEighths, row / kEighths), tally) & 0xFF) != 0)
      places[count++] = column << kPlaceRowBits | row;
  }
  add_to(total, tally);
  sort_words(places, count);
  int kept = min(count, 1);
  for (int i = 1; i < count; ++i) {
    if (places[i] != places[kept - 1]) places[kept++] = places[i];
  }
  return kept;
}

/// From the banks that `index_banks` has found to the sums of the clusters. Returns how many there are.
template <class Team>
HITWEAVE_FN int read_retina_banks(const Team& team, const Workspace& work, const std::uint32_t* raw,
                                  DecodeMemory& memory, int* places, const Sums& out) {
  team.for_each(kSensors, [&](int sensor) {
    const int source = memory.source[sensor];
    const Bank bank{raw + source % kSharedBank, memory.start_of(sensor + 1) - memory.start_of(sensor), sensor,
                    (source & kSharedBank) != 0 ? 2 : 1};
    memory.source[sensor] = read_retina_bank(bank, source >= kAwkwardBank, SensorDecoder(work, sensor),
                                             places + memory.start_of(sensor), memory.tally);
  });
  return team.scan(
      kSensors, [&](int sensor) { return memory.source[sensor]; },
      [&](int sensor, int first) {
        for (int i = 0; i < memory.source[sensor]; ++i) {
          const int place = places[memory.start_of(sensor) + i];
          out.size[first + i] = kSizeUnknown | sensor << kSizeBits | kEighths;
          out.column[first + i] = place >> kPlaceRowBits;
          out.row[first + i] = place & ((1 << kPlaceRowBits) - 1);
        }
      });
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
