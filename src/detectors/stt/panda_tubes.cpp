#include "detectors/stt/panda_tubes.hpp"

#include <array>
#include <cmath>

#include "math/elementary.hpp"

namespace hitweave::stt {
namespace {

// Lengths are in cm. In a sector's frame, depth runs outward along its normal and u counter-clockwise along its rows.
constexpr double kPitch = 1.01;
constexpr double kLayerStep = kPitch * 0.8660254037844386;
constexpr double kMiddleZ = 35;
constexpr double kHalfLength = 75;
constexpr double kOutermostWire = 40.5;
constexpr double kSkew = 3 * math::kDegree;

constexpr int kInnerLayers = 8;
constexpr int kFirstOuterLayer = 16;
constexpr int kLayerCount = 26;

/// The axial straws fill one hexagonal lattice. These are the rings, counted from the beam, that begin each block.
constexpr int kInnerRing = 19;
constexpr int kOuterRing = 37;

/// The inner row of a skewed double layer, in the sectors beside the target pipe and in those between them.
struct SkewedRow {
  double first_u;
  int full_straws;
  double longest_short_half;
};
struct DoubleLayer {
  double depth;
  SkewedRow beside_pipe, between;
};
constexpr std::array<DoubleLayer, 4> kDoubleLayers{{
    {23.7518, {-6.488, 16, 69.20}, {-9.217, 19, 66.29}},
    {25.8805, {-8.016, 19, 66.45}, {-10.240, 21, 68.37}},
    {28.0092, {-9.016, 21, 68.53}, {-11.240, 24, 60.79}},
    {30.1379, {-10.544, 24, 65.78}, {-12.768, 26, 67.70}},
}};
constexpr double kPipeShift = 2.425;

class TubeTable {
 public:
  TubeTable() {
    for (const char* name : {"x_cm", "y_cm", "z_cm", "dir_x", "dir_y", "dir_z", "half_length_cm"})
      table_.columns.emplace_back(name, Type::float64);
    for (const char* name : {"layer", "sector"}) table_.columns.emplace_back(name, Type::int32);
  }

  /// Sectors 0 and 3 begin at the target pipe, and 2 and 5 end at it.
  void add_axial_row(int layer, int sector) {
    constexpr int kStrawsInPipeGap = 3;
    const int ring = layer < kInnerLayers ? kInnerRing + layer : kOuterRing + layer - kFirstOuterLayer;
    const int side = sector % 3;
    const int first = side == 0 ? kStrawsInPipeGap : (side == 1 ? 1 : 0);
    const int last = ring - (side == 2 ? kStrawsInPipeGap : (side == 1 ? 1 : 0));
    for (int place = first; place <= last; ++place) {
      const double depth = ring * kLayerStep;
      const double u = (place - ring / 2.0) * kPitch;
      if (depth * depth + u * u < kOutermostWire * kOutermostWire) add(layer, sector, depth, u, 0, 0, kHalfLength);
    }
  }

  /// The full straws come first. Then come pairs of ever shorter ones, which fill the two corners of the row.
  void add_skewed_row(int layer, int sector) {
    constexpr double kFirstGapBelow = 0.982;
    constexpr double kPitchBelow = 1.0086;
    const int index = (layer - kInnerLayers) / 2;
    const int second = (layer - kInnerLayers) % 2;
    const DoubleLayer& pair = kDoubleLayers.at(index);
    const SkewedRow& row = sector % 3 == 1 ? pair.between : pair.beside_pipe;
    const double skew = index % 2 == 0 ? -kSkew : kSkew;
    const double pitch = kPitch / math::cos(kSkew);
    const double depth = pair.depth + second * kLayerStep;
    const double first_u = row.first_u - second * pitch / 2 - (sector % 3 == 2 ? kPipeShift : 0);
    const int full = row.full_straws + second;
    for (int place = 0; place < full; ++place) add(layer, sector, depth, first_u + place * pitch, skew, 0, kHalfLength);
    const double shortening = pitch / 2 / math::sin(kSkew);
    for (int pairs = 0; pairs * shortening < row.longest_short_half; ++pairs) {
      const double half = row.longest_short_half - pairs * shortening;
      const double shift = std::copysign(kHalfLength - half, skew);
      add(layer, sector, depth, first_u + (full + pairs) * pitch, skew, -shift, half);
      add(layer, sector, depth, first_u - kFirstGapBelow - pairs * kPitchBelow, skew, shift, half);
    }
  }

  [[nodiscard]] Table table() const { return table_; }

 private:
  /// The straw's centre lies `shift` along the wire from where that crosses the middle, at `u`.
  void add(int layer, int sector, double depth, double u, double skew, double shift, double half_length) {
    const double cos = math::cos((120 + 60 * sector) * math::kDegree);
    const double sin = math::sin((120 + 60 * sector) * math::kDegree);
    const double lean = math::sin(skew);
    u += shift * lean;
    auto column = table_.columns.begin();
    (column++)->push_back(static_cast<int>(table_.rows()) + 1);
    for (const double value : {depth * cos - u * sin, depth * sin + u * cos, kMiddleZ + shift * math::cos(skew),
                               -lean * sin, lean * cos, math::cos(skew), half_length})
      (column++)->push_back(std::round(value * 1e7) / 1e7 + 0.0);
    for (const int value : {layer, sector}) (column++)->push_back(value);
  }

  Table table_{"the built-in geometry", {{"straw", Type::int32}}};
};

}  // namespace

Table panda_tubes() {
  TubeTable tubes;
  for (int layer = 0; layer < kLayerCount; ++layer) {
    for (int sector = 0; sector < 6; ++sector) {
      if (layer >= kInnerLayers && layer < kFirstOuterLayer) {
        tubes.add_skewed_row(layer, sector);
      } else {
        tubes.add_axial_row(layer, sector);
      }
    }
  }
  return tubes.table();
}

}  // namespace hitweave::stt
