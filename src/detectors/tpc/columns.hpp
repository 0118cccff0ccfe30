#pragma once

#include <array>

#include "detectors/tpc/workspace.hpp"

namespace hitweave::tpc {

inline constexpr std::array<const char*, kParameters> kParameterNames{"y_cm", "z_cm", "sin_phi", "tan_lambda",
                                                                      "q_over_pt_per_gev"};

/// The lower triangle, row by row.
inline constexpr std::array<const char*, kCovariances> kCovarianceNames{
    "cov_y_y",     "cov_z_y",     "cov_z_z",   "cov_snp_y", "cov_snp_z",   "cov_snp_snp", "cov_tgl_y",  "cov_tgl_z",
    "cov_tgl_snp", "cov_tgl_tgl", "cov_qpt_y", "cov_qpt_z", "cov_qpt_snp", "cov_qpt_tgl", "cov_qpt_qpt"};

constexpr const char* variance_name(int parameter) { return kCovarianceNames.at(parameter * (parameter + 3) / 2); }

}  // namespace hitweave::tpc
