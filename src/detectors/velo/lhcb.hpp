#pragma once

// The VELO's dimensions, and its raw events as the readers hand them to the detector.
//
// A raw event is a run of 32-bit words, laid out like Allen's .bin files: the number of banks n; n + 1 byte offsets,
// counted from the end of that table; and the banks. A bank begins with its source id, and its version above bit 16.

#include <cstdint>

namespace hitweave::lhcb {

/// A station is two modules, one on either side of the beam, and a module is four sensors.
inline constexpr int kStations = 26;
inline constexpr int kModules = 2 * kStations;
inline constexpr int kSensorsPerModule = 4;
inline constexpr int kSensors = kSensorsPerModule * kModules;
inline constexpr int kColumns = 768;
inline constexpr int kRows = 256;

/// A super-pixel is 2 columns by 4 rows. Its word has a bit for each pixel, then its row, then its column.
inline constexpr int kSuperColumns = kColumns / 2;
inline constexpr int kSuperRows = kRows / 4;
inline constexpr int kRowShift = 8;
inline constexpr int kColumnShift = 14;
inline constexpr int kSensorShift = 23;  // in version 4, a bit for the second sensor of the bank's pair
inline constexpr std::uint32_t kIsolatedFlag = 1U << 31;

/// Version 0, which is what .bin files have there, means 2.
inline constexpr int kVersionShift = 16;

/// In the head of a bank of the readout's Retina clusters, which has a cluster in each word.
inline constexpr std::uint32_t kRetinaBank = 1U << 24;

/// The head of a bank that a reader could not make sense of.
inline constexpr std::uint32_t kBrokenBank = ~0U;

inline constexpr const char* kRawColumn = "raw_word";

/// The columns of a table of sensors, in the order of a geometry blob: a rotation by rows, and a translation.
inline constexpr const char* kTransformNames[] = {"r_xx", "r_xy", "r_xz", "r_yx", "r_yy", "r_yz",
                                                  "r_zx", "r_zy", "r_zz", "x_mm", "y_mm", "z_mm"};

}  // namespace hitweave::lhcb
