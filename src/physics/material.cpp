#include "physics/material.hpp"

#include <algorithm>

#include "math/elementary.hpp"
#include "physics/energy_loss.hpp"

namespace hitweave::physics {

double scattering_per_x0(double whole_x0) {
  constexpr double kHighlandGev = 0.0136;
  constexpr double kPerLogarithm = 0.038;
  constexpr double kThinnestX0 = 1e-3;  // for which the formula holds
  const double angle = kHighlandGev * (1 + kPerLogarithm * math::log(std::max(whole_x0, kThinnestX0)));
  return angle * angle;
}

double mean_loss_gev_cm2_per_gram(const Medium& medium, double beta_gamma) {
  return bethe_loss(medium, static_cast<float>(beta_gamma));
}

}  // namespace hitweave::physics
