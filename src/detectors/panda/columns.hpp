#pragma once

#include <array>

#include "detectors/stt/workspace.hpp"

namespace hitweave::panda {

/// Runs `name(text, column)` for the columns of the table `stt_first_hits`.
template <class Pointer, class Name>
void name_first_state(stt::FirstStateOf<Pointer>& state, Name name) {
  constexpr std::array<const char*, stt::kCovariances> kCovarianceNames{"cov_offset_offset", "cov_offset_phi",
                                                                        "cov_phi_phi",       "cov_offset_curvature",
                                                                        "cov_phi_curvature", "cov_curvature_curvature",
                                                                        "cov_offset_z",      "cov_phi_z",
                                                                        "cov_curvature_z",   "cov_z_z",
                                                                        "cov_offset_dip",    "cov_phi_dip",
                                                                        "cov_curvature_dip", "cov_z_dip",
                                                                        "cov_dip_dip"};
  name("x_cm", state.x);
  name("y_cm", state.y);
  name("z_cm", state.z);
  name("cos_phi", state.cos);
  name("sin_phi", state.sin);
  name("curvature_per_cm", state.curvature);
  name("tan_dip", state.tan_dip);
  for (int i = 0; i < stt::kCovariances; ++i) name(kCovarianceNames[i], state.covariance[i]);
}

}  // namespace hitweave::panda
