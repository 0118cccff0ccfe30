#pragma once

#include <cstdint>

/// The bits of the `status` column of every `events` table. 0 means that nothing was amiss.
namespace hitweave::status {

/// Hits with an unknown channel or an unusable value were set aside. The rest were reconstructed.
inline constexpr std::uint32_t kBadHits = 1;

/// The event has more hits than the limit and was not reconstructed.
inline constexpr std::uint32_t kTooManyHits = 2;

/// The event's hits combine in far more ways than particles explain, and some or all of its results are missing.
inline constexpr std::uint32_t kTooComplex = 4;

/// Some of the event's raw data is corrupt and was left out. The rest was reconstructed.
inline constexpr std::uint32_t kCorruptData = 8;

}  // namespace hitweave::status
