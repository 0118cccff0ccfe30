#pragma once

// Both trackers and the time-of-flight counters share one input, in which a channel of 16 bits tells them apart.

namespace hitweave::panda {

inline constexpr int kChannels = 1 << 16;
inline constexpr int kFirstSttChannel =
    1 << 15;  // a straw of the Forward Tracker has its id, and one of the STT this more
inline constexpr int kCandidateChannel = kChannels - 1;

}  // namespace hitweave::panda
