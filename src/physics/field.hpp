#pragma once

// Magnetic fields on the host. Whatever its origin, a field is a sum of maps on grids.

#include <array>
#include <cstdint>
#include <vector>

#include "math/curve.hpp"

namespace hitweave::physics {

/// x, y and z.
using Vector3 = std::array<double, 3>;

/// Which part of space a map holds, and how the rest follows from it. These are the kinds that PandaRoot has.
enum class Symmetry : std::uint8_t {
  none,
  dipole,      ///< x and y from 0; Bx is odd in both, and Bz in y
  transition,  ///< x from 0; Bx is odd in x
  solenoid,    ///< x and y from 0; Bx is odd in x, and By in y
};

/// Interpolates linearly along each axis, and is 0 beyond the grid.
struct FieldMap {
  std::array<std::vector<double>, 3> nodes;  ///< at least two on each axis, in rising order
  std::vector<std::array<float, 3>> tesla;   ///< z runs fastest, and x slowest
  Symmetry symmetry = Symmetry::none;

  [[nodiscard]] Vector3 at(Vector3 point) const;
  [[nodiscard]] bool is_mirrored(int axis) const;

  /// Fills `tesla` with `field(point)` at every node.
  template <class Function>
  void sample(Function field) {
    tesla.clear();
    for (const double x : nodes[0]) {
      for (const double y : nodes[1]) {
        for (const double z : nodes[2]) {
          const Vector3 value = field(Vector3{x, y, z});
          tesla.push_back({static_cast<float>(value[0]), static_cast<float>(value[1]), static_cast<float>(value[2])});
        }
      }
    }
  }
};

struct Field {
  std::vector<FieldMap> maps;

  [[nodiscard]] Vector3 at(const Vector3& point) const;
  void scale(double factor);

  /// By on the line x = y = 0.
  [[nodiscard]] math::Curve by_on_axis() const;
};

/// A dipole that depends on z alone, with the Bz = y dBy/dz that keeps it free of currents.
FieldMap dipole_along_z(const math::Curve& by);

}  // namespace hitweave::physics
