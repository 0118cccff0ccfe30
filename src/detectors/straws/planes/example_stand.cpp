#include "detectors/straws/planes/example_stand.hpp"

#include <array>
#include <cmath>

#include "math/elementary.hpp"

namespace hitweave::straws::planes {

Table example_stand() {
  constexpr std::array kDegreesFromVertical{0.0, 90.0, 45.0, -45.0, 0.0, 90.0};
  constexpr int kStrawsInLayer = 48;
  constexpr double kPitchCm = 1.01, kRadiusCm = 0.5, kSpacingCm = 10;
  Table table{"the example stand", {{"straw", Type::int32}, {"layer", Type::int32}}};
  for (const char* name : {"x_cm", "y_cm", "z_cm", "dir_x", "dir_y", "dir_z", "half_length_cm", "radius_cm"})
    table.columns.emplace_back(name, Type::float64);
  for (int layer = 0; layer < 2 * std::ssize(kDegreesFromVertical); ++layer) {
    const int pair = layer / 2;
    const double sin = math::sin(kDegreesFromVertical.at(pair) * math::kDegree);
    const double cos = math::cos(kDegreesFromVertical.at(pair) * math::kDegree);
    const double z = pair * kSpacingCm + layer % 2 * kPitchCm * std::sqrt(0.75);
    for (int place = 0; place < kStrawsInLayer; ++place) {
      const double u = (place + 0.25 + 0.5 * (layer % 2) - 0.5 * kStrawsInLayer) * kPitchCm;
      auto column = table.columns.begin();
      for (const int value : {layer * kStrawsInLayer + place + 1, layer + 1}) (column++)->push_back(value);
      for (const double value : {u * cos, -u * sin, z, sin, cos, 0.0, 0.5 * kStrawsInLayer * kPitchCm, kRadiusCm})
        (column++)->push_back(std::round(value * 1e6) / 1e6 + 0.0);
    }
  }
  return table;
}

}  // namespace hitweave::straws::planes
