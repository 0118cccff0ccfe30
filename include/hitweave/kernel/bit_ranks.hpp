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
    team.for_lanes(channels / 32 + 1, [&](Ints words, Mask /*live*/) {
      store(reinterpret_cast<int*>(lit_) + first_lane(words), Ints(0));
    });
  }

  HITWEAVE_FN void light(int channel) { atomic_or(lit_[channel >> 5], 1U << (channel & 31)); }

  /// Returns how many are lit. After this, `place_of` takes any channel up to and with `channels`.
  template <class Team>
  HITWEAVE_FN int count(const Team& team, int channels) {
    return team.scan(
        channels / 32 + 1, [&](int word) { return count_bits(lit_[word]); },
        [&](int word, int before) { before_[word] = static_cast<std::uint16_t>(before); });
  }

  [[nodiscard]] HITWEAVE_FN int place_of(int channel) const {
    return before_[channel >> 5] + count_bits(lit_[channel >> 5] & ((1U << (channel & 31)) - 1));
  }

 private:
  std::uint32_t lit_[kChannels / 32 + kLanes];
  std::uint16_t before_[kChannels / 32 + 1];
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
