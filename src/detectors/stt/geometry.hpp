#pragma once

#include <array>
#include <set>
#include <vector>

#include "detectors/stt/model.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::stt {

struct Tube {
  int id, layer, sector;
  double x, y;  // of the wire at `Geometry::z_middle`
  double dx_dz, dy_dz;
  double z_low, z_high;
  int slot = 0;
};

/// The tubes of one layer in one sector: evenly spaced on a line, though some places may be empty.
struct TubeRow {
  double depth = 0, first_u = 0;
  double pitch = 1;
  int first_slot = 0, n_slots = 0;
};

struct Geometry {
  std::vector<Tube> tubes;        // by slot
  std::vector<int> tube_of_slot;  // or -1
  std::array<std::array<TubeRow, kSectors>, kLayers> rows;
  std::array<int, kLayers + 1> first_slot;
  std::array<double, kSectors> sector_cos, sector_sin;  // of each one's outward normal

  int first_stereo, first_outer, n_layers;
  double z_middle;
  double slack;  // how far any wire is from its place in its row

  [[nodiscard]] std::set<int> ids() const;
  [[nodiscard]] bool is_stereo(int layer) const { return layer >= first_stereo && layer < first_outer; }

  /// The slots of the axial tubes that touch one.
  [[nodiscard]] std::vector<int> neighbours_of(const Tube& tube) const;
};

/// From the conditions' table of tubes, or else PANDA's.
Geometry load_geometry(const Conditions& conditions);

/// The table behind `load_geometry`. It always has a row for each tube.
Table geometry_table(const Conditions& conditions, bool per_channel);

}  // namespace hitweave::stt
