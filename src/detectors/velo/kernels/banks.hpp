#pragma once

// Reading a raw event, of which nothing is trusted. velo/lhcb.hpp has the layout.

#include <cstdint>

#include "detectors/velo/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/status.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

struct Bank {
  const std::uint32_t* words;
  int n_words;
  int first_sensor, n_sensors;  // none if it is corrupt
  int version = 0;
};

/// A bank for each lane.
struct OwnBanks {
  Mask is_sound;  // and in place, and of the one sensor that has its number
  Ints offset, n_words, words_before;
};

class RawEvent {
 public:
  /// Lanes may read on for `words_behind` after its end.
  HITWEAVE_FN RawEvent(const std::uint32_t* words, int size, int words_behind = 0)
      : words_(words), size_(size), readable_(size + words_behind) {
    has_table_ = size == 0 || (size >= 2 && words[0] <= static_cast<std::uint32_t>(size - 2));
    n_banks_ = size > 0 && has_table_ ? static_cast<int>(words[0]) : 0;
  }

  [[nodiscard]] HITWEAVE_FN bool has_table() const { return has_table_; }
  [[nodiscard]] HITWEAVE_FN int n_banks() const { return n_banks_; }
  [[nodiscard]] HITWEAVE_FN int readable() const { return readable_; }

  [[nodiscard]] HITWEAVE_FN int offset_of(const Bank& bank) const { return static_cast<int>(bank.words - words_); }
  [[nodiscard]] HITWEAVE_FN int words_after(const Bank& bank) const {
    return readable_ - offset_of(bank) - bank.n_words;
  }

  /// Unless this holds for all banks, they might overlap, and none can be read.
  [[nodiscard]] HITWEAVE_FN bool is_in_place(int bank) const {
    const std::uint32_t from = words_[1 + bank];
    const std::uint32_t to = words_[2 + bank];
    return from <= to && (from | to) % 4 == 0 && to / 4 <= static_cast<std::uint32_t>(size_ - 2 - n_banks_);
  }

  /// For a bank that is in place.
  [[nodiscard]] HITWEAVE_FN bool is_retina(int bank) const {
    return words_[2 + bank] > words_[1 + bank] && *body_of(bank) >> 24 == lhcb::kRetinaBank >> 24;
  }

  /// `kind` is kRetinaBank or 0, and a bank of the other kind is corrupt.
  [[nodiscard]] HITWEAVE_FN Bank bank(int index, std::uint32_t kind = 0) const {
    const std::uint32_t* body = body_of(index);
    const auto size = static_cast<int>((words_[2 + index] - words_[1 + index]) / 4);
    if (size == 0) return {};
    const auto version = static_cast<int>((body[0] ^ kind) >> lhcb::kVersionShift);
    const auto source = static_cast<int>(body[0] & 0xFFFF);
    if (version == 4)
      return (source & 0x1FF) < kSensors / 2 ? Bank{body + 1, size - 1, 2 * (source & 0x1FF), 2, version} : Bank{};
    const bool is_known = version == 0 || version == 2 || version == 3;
    const bool adds_up = size >= 2 && body[1] == static_cast<std::uint32_t>(size - 2);
    return is_known && adds_up && source < kSensors ? Bank{body + 2, size - 2, source, 1, version} : Bank{};
  }

  /// For consecutive banks. `words_before` holds only if all earlier ones are sound too.
  [[nodiscard]] HITWEAVE_FN OwnBanks own_banks(Ints banks) const {
    constexpr int kHeadWords = 2;
    const int* words = reinterpret_cast<const int*>(words_);
    const Ints from = load(words + 1 + first_lane(banks));
    const Ints to = load(words + 2 + first_lane(banks));
    const Ints head = (from >> 2) + (2 + n_banks_);
    const Ints n_words = (to >> 2) - (from >> 2) - kHeadWords;
    const Mask is_inside = from >= 0 && n_words >= 0 && ((from | to) & 3) == 0 && (to >> 2) < size_ - 1 - n_banks_;
    const Ints at = select(is_inside, head, Ints(0));
    const Ints label = gather(words, at);
    const Ints version = label >> lhcb::kVersionShift;
    const Mask is_known = version == 0 || version == 2 || version == 3;
    return {is_inside && is_known && (label & 0xFFFF) == banks && gather(words + 1, at) == n_words, head + kHeadWords,
            n_words, (from >> 2) - (words[1] >> 2) - banks * kHeadWords};
  }

 private:
  [[nodiscard]] HITWEAVE_FN const std::uint32_t* body_of(int bank) const {
    return words_ + 2 + n_banks_ + words_[1 + bank] / 4;
  }

  const std::uint32_t* words_;
  int size_, readable_, n_banks_;
  bool has_table_;
};

/// What an event has besides clusters.
struct Tally {
  int hits, bad, masked, corrupt_banks;
};

HITWEAVE_FN void write_event(const EventColumns& out, int event, const Tally& tally, int clusters) {
  out.status[event] = (tally.bad > 0 ? status::kBadHits : 0) | (tally.corrupt_banks > 0 ? status::kCorruptData : 0);
  out.n_hits[event] = tally.hits;
  out.n_clusters[event] = clusters;
  out.n_bad_value[event] = tally.bad;
  out.n_masked[event] = tally.masked;
  out.n_corrupt_banks[event] = tally.corrupt_banks;
}

/// Turns the words of one sensor into its pieces' form. The isolated flag is dropped: it may be wrong, and finding the
/// neighbours is as cheap as trusting it.
struct SensorDecoder {
  int sensor;
  const std::uint8_t* mask;

  HITWEAVE_FN SensorDecoder(const Workspace& work, int which)
      : sensor(which),
        mask(work.model->mask_page[which] < 0 ? nullptr : work.masks + work.model->mask_page[which] * kSuperPixels) {}

  [[nodiscard]] HITWEAVE_FN bool owns(std::uint32_t raw, int sensors_in_bank) const {
    return sensors_in_bank == 1 || static_cast<int>(raw >> kSensorShift & 1) == (sensor & 1);
  }

  /// Without pixels if none is usable.
  [[nodiscard]] HITWEAVE_FN int decode(std::uint32_t raw, Tally& tally) const {
    int word = static_cast<int>(raw & ((1U << kSensorShift) - 1));
    if (word >> kColumnShift >= lhcb::kSuperColumns) {
      ++tally.bad;
      return 0;
    }
    if (mask != nullptr) {
      const int masked = word & mask[word >> kRowShift];
      tally.masked += masked != 0 ? 1 : 0;
      word ^= masked;
    }
    return sensor << kSensorShift | word;
  }
};

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
