#include "detectors/ft/panda_layers.hpp"

#include <array>
#include <cmath>

#include "detectors/ft/layout.hpp"

namespace hitweave::ft {
namespace {

struct DoubleLayer {
  double z;
  double first_x, second_x;  // of column 0; the half-pitch shift goes either way
  double half_length;
};

struct Chamber {
  int columns, hole_first, hole_columns;
  double hole_half_height;
  std::array<DoubleLayer, kDoubleLayers> double_layers;
};

constexpr Chamber upstream_chamber(double z) {
  return {132,
          60,
          12,
          9.6,
          {{{z, 65.9025, 66.4075, 32},
            {z + 4.495, 67.16906, 66.66213, 32},
            {z + 9.495, 67.16906, 66.66213, 32},
            {z + 14.495, 66.9125, 66.4075, 32}}}};
}

constexpr Chamber downstream_chamber(double z) {
  return {388,
          176,
          24,
          12.9,
          {{{z, 195.1825, 195.6875, 60},
            {z + 4.495, 196.94289, 196.43596, 60},
            {z + 9.495, 196.94289, 196.43596, 60},
            {z + 14.495, 196.1925, 195.6875, 60}}}};
}

constexpr std::array kChambers{
    upstream_chamber(294.895),
    upstream_chamber(326.895),
    Chamber{176,
            80,
            16,
            10.2,
            {{{393.995, 88.1225, 88.6275, 34.515},
              {400.965, 88.46008, 88.96701, 35.17},
              {415.49, 88.46008, 88.96701, 36.44},
              {422.965, 88.1225, 88.6275, 37.095}}}},
    Chamber{208,
            96,
            16,
            10.2,
            {{{437.49, 104.2825, 104.7875, 38.365},
              {444.965, 104.68181, 105.18874, 39.02},
              {459.49, 104.68181, 105.18874, 40.29},
              {466.965, 104.2825, 104.7875, 40.945}}}},
    downstream_chamber(606.995),
    downstream_chamber(638.995),
};
constexpr std::array<double, kDoubleLayers> kStereoDegrees{0, -5, 5, 0};
constexpr double kLayerSpacing = 0.874686;
constexpr double kAxialPitch = 1.01;
constexpr double kStereoPitch = 1.013858;

/// So that the table prints as it would be typed.
double to_six_places(double value) { return std::round(value * 1e6) / 1e6; }

}  // namespace

Table panda_layers() {
  Table table{"the built-in geometry", {}};
  const auto add = [&]<class T>(const char* name, T value) {
    if (table.find(name) == nullptr) table.columns.emplace_back(name, type_of<T>());
    if constexpr (std::is_floating_point_v<T>) value = to_six_places(value);
    table[name].push_back(value);
  };
  int layer_id = 1;
  int tube_id = 1;
  for (const Chamber& chamber : kChambers) {
    for (int i = 0; i < 2 * kDoubleLayers; ++i) {
      const DoubleLayer& pair = chamber.double_layers[i / 2];
      const bool second = i % 2 == 1;
      add("layer_id", layer_id++);
      add("z_cm", pair.z + (second ? kLayerSpacing : 0));
      add("half_length_cm", pair.half_length);
      add("stereo_deg", kStereoDegrees[i / 2]);
      add("n_columns", chamber.columns);
      add("first_tube_id", tube_id);
      add("x_col0_cm", second ? pair.second_x : pair.first_x);
      add("dx_per_col_cm", kStereoDegrees[i / 2] == 0 ? -kAxialPitch : -kStereoPitch);
      add("hole_first_col", chamber.hole_first);
      add("hole_n_cols", chamber.hole_columns);
      add("short_centre_abs_y_cm", (pair.half_length + chamber.hole_half_height) / 2);
      add("short_half_length_cm", (pair.half_length - chamber.hole_half_height) / 2);
      tube_id += chamber.columns + chamber.hole_columns;
    }
  }
  return table;
}

}  // namespace hitweave::ft
