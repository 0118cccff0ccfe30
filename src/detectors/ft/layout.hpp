#pragma once

// The shape of the Forward Tracker that the kernels are written for.
//
// A station is a pair of chambers: FT12, FT34 or FT56. Its 16 layers form two views of 8, axial
// (vertical wires) and stereo, and a view is 4 double layers. Kernels number layers view by view;
// `slot` is that number, and `layer` the position along the beam.

#include "detectors/straws/events.hpp"

namespace hitweave::ft {

inline constexpr int kStations = 3;
inline constexpr int kFt12 = 0;
inline constexpr int kFt34 = 1;
inline constexpr int kFt56 = 2;

inline constexpr int kViewLayers = 8;
inline constexpr int kDoubleLayers = 4;
inline constexpr int kStationLayers = 16;
inline constexpr int kViews = 6;
inline constexpr int kLayers = 48;

inline constexpr int kAxial = 0;
inline constexpr int kStereo = 1;

/// The slots of a station's layers, a hex digit each from the right: chambers run axial, axial,
/// 4 stereo, axial, axial.
inline constexpr unsigned long long kSlotsInStation = 0x76FEDC5432BA9810;

/// The z of the time-of-flight wall, where samples have their particles' true places.
inline constexpr double kWallCm = 774;

inline constexpr int kMaxStraws = straws::kMaxRankedStraws;
using straws::kMaxEventHits;

}  // namespace hitweave::ft
