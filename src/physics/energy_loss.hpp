#pragma once

#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE {

/// The mean energy loss in GeV for each g/cm^2, by Bethe's formula for a heavy particle (PDG section 34.2):
///   K Z/A / beta^2 (ln(2 m_e beta^2 gamma^2 / I) - beta^2).
/// All that tracks cross here is light, and is given Z/A = 1/2 and the mean excitation energy I of silicon.
template <class Number>
HITWEAVE_FN Number bethe_loss(Number beta_gamma) {
  constexpr float kGevCm2PerGram = 0.307e-3F / 2;  // K Z/A
  constexpr float kExcitationGev = 173e-9F;
  constexpr float kScreenedAbove = 3.5F;  // beta gamma, beyond which the density effect halves the logarithm's rise
  const Number logarithm = math::logarithm(static_cast<float>(2 * kElectronMassGev / kExcitationGev) * beta_gamma *
                                           min(beta_gamma, Number(kScreenedAbove)));
  return kGevCm2PerGram * (fused(logarithm, 1.0F / square(beta_gamma), logarithm) - 1.0F);
}

}  // namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE
