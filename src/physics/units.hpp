#pragma once

// Lengths are in cm, times in ns, fields in tesla, and momenta, masses and energies in GeV with c = 1.
// "PDG" in this folder is the Review of Particle Physics, Phys. Rev. D 110, 030001 (2024).

namespace hitweave::physics {

inline constexpr double kLightCmPerNs = 29.9792458;

/// pT = kGevPerTeslaCm * B * R.
inline constexpr double kGevPerTeslaCm = 0.00299792458;

inline constexpr double kElectronMassGev = 0.000510999;
inline constexpr double kMuonMassGev = 0.105658;
inline constexpr double kPionMassGev = 0.139570;
inline constexpr double kKaonMassGev = 0.493677;
inline constexpr double kProtonMassGev = 0.938272;
inline constexpr double kLambdaMassGev = 1.115683;
inline constexpr double kKShortMassGev = 0.497611;

}  // namespace hitweave::physics
