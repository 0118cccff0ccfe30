#pragma once

#include <vector>

#include "detectors/ft/model.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::ft {

/// Everything that the kernels read besides the hits.
struct Constants {
  Model model;
  std::vector<Straw> straws;  // by rank, as are the offsets
  std::vector<float> time_offsets;
  std::vector<int> entry_of_id;
};

Constants build_model(const Conditions& conditions);

/// The variance of the scattering angle per radiation length and (q/p)^2: Highland's formula, with
/// its logarithm taken at the thickness of one station.
inline constexpr double kScatteringPerX0 = (0.0136 * 0.8) * (0.0136 * 0.8);

}  // namespace hitweave::ft
