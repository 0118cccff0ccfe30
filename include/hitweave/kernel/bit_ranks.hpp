#pragma once

#include <cstdint>

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// Orders up to 65,535 channels without a sort: a channel's place is the number of lit ones before it.
template <int kChannels>
class BitRanks {
 public:
  template <class Team>
  HITWEAVE_FN void clear(const Team& team, int channels) {
    team.for_lanes(words_for(channels), [&](Ints words, Mask /*live*/) {
      store(reinterpret_cast<int*>(lit_) + first_lane(words), Ints(0));
    });
  }

  HITWEAVE_FN void light(int channel) { atomic_or(lit_[channel >> 5], 1U << (channel & 31)); }

  /// Returns how many are lit. After this, `place_of` takes any channel up to and with `channels`.
  template <class Team>
  HITWEAVE_FN int count(const Team& team, int channels) {
    // A prefix sum costs a GPU more than the counting does, so each item has several words.
    return team.scan(
        words_for(channels) / kRun,
        [&](int run) {
          int lit = 0;
          for (int i = 0; i < kRun; ++i) lit += count_bits(lit_[run * kRun + i]);
          return lit;
        },
        [&](int run, int before) {
          for (int word = run * kRun; word < (run + 1) * kRun; ++word) {
            before_[word] = static_cast<std::uint16_t>(before);
            before += count_bits(lit_[word]);
          }
        });
  }

  [[nodiscard]] HITWEAVE_FN int place_of(int channel) const {
    return before_[channel >> 5] + count_bits(lit_[channel >> 5] & ((1U << (channel & 31)) - 1));
  }

  [[nodiscard]] HITWEAVE_FN bool is_lit(int channel) const { return (lit_[channel >> 5] >> (channel & 31) & 1) != 0; }

 private:
  static constexpr int kRun = kOnGpu ? 4 : 1;
  HITWEAVE_FN static int words_for(int channels) { return (channels / 32 / kRun + 1) * kRun; }

  alignas(16) std::uint32_t lit_[kChannels / 32 + kRun + kLanes];
  alignas(8) std::uint16_t before_[kChannels / 32 + kRun];
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
