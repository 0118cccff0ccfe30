#pragma once

#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE {

/// The mean energy loss in GeV for each g/cm^2, by Bethe's formula for a heavy particle (PDG section 34.2):
///   K Z/A / beta^2 (ln(2 m_e beta^2 gamma^2 / I) - beta^2).
template <class Number>
HITWEAVE_FN Number bethe_loss(Medium medium, Number beta_gamma) {
  constexpr float kGevCm2PerMole = 0.307e-3F;  // K
  constexpr float kScreenedAbove = 3.5F;  // beta gamma, beyond which the density effect halves the logarithm's rise
  const Number logarithm = math::logarithm(static_cast<float>(2 * kElectronMassGev) / medium.excitation_gev *
                                           beta_gamma * min(beta_gamma, Number(kScreenedAbove)));
  return kGevCm2PerMole * medium.z_over_a * (fused(logarithm, 1.0F / square(beta_gamma), logarithm) - 1.0F);
}

}  // namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE
