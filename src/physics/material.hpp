#pragma once

// What matter does to a charged particle, for kernels and for the host. Thicknesses are in radiation lengths, X0.

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::physics {

/// The variance of the projected scattering angle for each X0, of a fast particle of 1 GeV/c. This is Highland's
/// formula as Lynch and Dahl give it (PDG section 34.3): theta0 = 13.6 MeV / (beta p) sqrt(x) (1 + 0.038 ln x). Its
/// logarithm does not add up over thin slices, so it is taken once, at the thickness of all that belongs together.
double scattering_per_x0(double whole_x0);

/// From the PDG's tables of atomic and nuclear properties.
struct Medium {
  float z_over_a;        ///< mol/g
  float excitation_gev;  ///< the mean excitation energy, I
  float grams_per_x0;    ///< g/cm^2
};
inline constexpr Medium kSilicon{0.498F, 173e-9F, 21.8F};
inline constexpr Medium kNeon{0.496F, 137e-9F, 28.9F};
inline constexpr Medium kStraws{0.508F, 90e-9F, 34.0F};  ///< mylar walls, with a sixth of the mass in argon

/// `bethe_loss` of energy_loss.hpp, for the simulators.
double mean_loss_gev_cm2_per_gram(const Medium& medium, double beta_gamma);

inline namespace HITWEAVE_TARGET_NAMESPACE {

template <class Number, class Mass>
HITWEAVE_FN Number per_beta_squared(Number qop_squared, Mass mass_squared) {
  return 1.0F + mass_squared * qop_squared;
}

/// 1 / (beta p)^2, by which a particle's scattering variance exceeds that of `scattering_per_x0`.
template <class Number, class Mass>
HITWEAVE_FN Number scattering_factor(Number qop_squared, Mass mass_squared) {
  return qop_squared * per_beta_squared(qop_squared, mass_squared);
}

/// By how much more than a fast particle this one's momentum falls. Bethe's formula goes as 1 / beta^2 (PDG section
/// 34.2), and dp = dE / beta, but the formula's logarithm takes back about one power between the speeds that occur
/// here.
template <class Number, class Mass>
HITWEAVE_FN Number slowing_factor(Number qop_squared, Mass mass_squared) {
  return per_beta_squared(qop_squared, mass_squared);
}

}  // namespace HITWEAVE_TARGET_NAMESPACE
}  // namespace hitweave::physics
