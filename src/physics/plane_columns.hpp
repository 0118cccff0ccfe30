#pragma once

// The columns of a track at a plane of constant z.

#include <array>

namespace hitweave::physics::plane_columns {

inline constexpr std::array kParameterNames{"x_cm", "y_cm", "tx", "ty", "qop_per_gev"};
inline constexpr std::array kSigmaNames{"sigma_x_cm", "sigma_y_cm", "sigma_tx", "sigma_ty", "sigma_qop_per_gev"};

/// The lower triangle, row by row.
inline constexpr std::array kCorrelationNames{"corr_x_y",   "corr_x_tx",  "corr_y_tx",  "corr_x_ty",   "corr_y_ty",
                                              "corr_tx_ty", "corr_x_qop", "corr_y_qop", "corr_tx_qop", "corr_ty_qop"};

inline constexpr std::array kExitNames{"x_exit_cm", "y_exit_cm", "tx_exit", "ty_exit"};

}  // namespace hitweave::physics::plane_columns
