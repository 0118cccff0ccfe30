#pragma once

namespace hitweave::math {

inline constexpr double kLightCmPerNs = 29.9792458;

/// pT = kGevPerTeslaCm * B * R.
inline constexpr double kGevPerTeslaCm = 0.00299792458;

}  // namespace hitweave::math
