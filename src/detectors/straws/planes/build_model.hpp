#pragma once

#include <vector>

#include "detectors/straws/planes/geometry.hpp"
#include "detectors/straws/planes/model.hpp"
#include "detectors/straws/residuals.hpp"
#include "math/curve.hpp"

namespace hitweave::straws::planes {

/// Everything that the kernels read besides the hits.
struct Constants {
  Model model;
  std::vector<Straw> straws;  // by rank, as are the offsets and the names
  std::vector<float> time_offsets;
  std::vector<StrawName> names;
  std::vector<int> entry_of_id;
};

Constants build_model(const Conditions& conditions);

/// Sigma against the drift radius for straws of this radius, all in cm.
math::Curve resolution_of(const Conditions& conditions, double straw_radius);

}  // namespace hitweave::straws::planes
