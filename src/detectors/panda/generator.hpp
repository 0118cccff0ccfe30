#pragma once

// Simple collisions of antiprotons with protons at rest. They have the right kinematics, and are no model of the rates.

#include <vector>

#include "detectors/straws/signals.hpp"

namespace hitweave::panda {

struct Product : straws::Particle {
  int mother_pdg = 0;  ///< 0 for the collision's own
};

/// Pions of either charge, around the rapidity of the centre of mass.
std::vector<Product> pions(int count, double beam_gev, math::Random& random);

/// The four daughters of a forward anti-Lambda and a slow Lambda; none below the threshold.
std::vector<Product> lambda_pair(double beam_gev, math::Random& random);

}  // namespace hitweave::panda
