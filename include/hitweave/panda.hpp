#pragma once

/// Both of PANDA's trackers together, as `hitweave::Reconstructor("panda", conditions)`. docs/panda.md describes it.
namespace hitweave::panda {

// The trackers and the time-of-flight counters share one input, in which a channel of 16 bits tells them apart. A straw
// of the Forward Tracker has its id as its channel.
inline constexpr int kChannels = 1 << 16;
inline constexpr int kFirstSttChannel = 1 << 15;         ///< is added to the id of a straw of the STT
inline constexpr int kCandidateChannel = kChannels - 1;  ///< of a collision time from the time-of-flight counters

}  // namespace hitweave::panda
