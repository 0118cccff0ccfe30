#pragma once

// The columns of a helix, in the order of `Perigee`.

#include <array>

namespace hitweave::stt {

inline constexpr std::array kPerigeeNames{"d0_cm", "phi_rad", "curvature_per_cm", "z0_cm", "tan_dip"};
inline constexpr std::array kPerigeeSigmaNames{"sigma_d0_cm", "sigma_phi_rad", "sigma_curvature_per_cm", "sigma_z0_cm",
                                               "sigma_tan_dip"};

/// The lower triangle, row by row.
inline constexpr std::array kPerigeeCorrelationNames{
    "corr_d0_phi",       "corr_d0_curvature", "corr_phi_curvature", "corr_d0_z0",         "corr_phi_z0",
    "corr_curvature_z0", "corr_d0_dip",       "corr_phi_dip",       "corr_curvature_dip", "corr_z0_dip"};

}  // namespace hitweave::stt
