#pragma once

namespace hitweave {

/// No CPU has more lanes. Arrays that lanes load or store are padded by this.
inline constexpr int kWidestLanes = 16;

}  // namespace hitweave
