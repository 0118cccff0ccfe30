#pragma once

#include <vector>

#include "detectors/tpc/geometry.hpp"
#include "math/random.hpp"

namespace hitweave::tpc {

struct Particle {
  double x, y, z;
  double azimuth, tan_dip, pt, mass;
  int charge;
};

/// Where a particle passes a pad row, in the sector's frame.
struct Crossing {
  int sector, row;
  double y, z, sin_phi, tan_dip, q_over_pt;
};

/// Follows particles through the field and the gas, in double precision and apart from the fit's code.
class Transport {
 public:
  Transport(std::vector<PadRow> rows, const Model& model, double material);

  /// It ends at the field cages, at the end plates, or after about three times the chamber's radius.
  [[nodiscard]] std::vector<Crossing> follow(Particle particle, math::Random& random) const;

 private:
  std::vector<PadRow> rows_;
  std::vector<double> row_x_, axis_cos_, axis_sin_;
  Model model_;
  double material_;
};

}  // namespace hitweave::tpc
