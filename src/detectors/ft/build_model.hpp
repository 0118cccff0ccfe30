#pragma once

#include <vector>

#include "detectors/ft/model.hpp"
#include "detectors/straws/residuals.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::ft {

/// Everything that the kernels read besides the hits.
struct Constants {
  Model model;
  std::vector<Straw> straws;  // by rank, as are the offsets and the names
  std::vector<float> time_offsets;
  std::vector<straws::StrawName> names;
  std::vector<int> entry_of_id;
  std::vector<physics::KickCell> kicks;
};

Constants build_model(const Conditions& conditions);

}  // namespace hitweave::ft
