#pragma once

#include <vector>

#include "detectors/pf/geometry.hpp"

namespace hitweave::pf {

/// The geometry's cells with their thresholds, and whether they are masked.
struct Calorimeter {
  std::vector<Channel> channels;
  Places places;
};

Calorimeter build_calorimeter(const Conditions& conditions);

}  // namespace hitweave::pf
