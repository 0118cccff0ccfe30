#pragma once

#include "detectors/panda/kernels/upstream.hpp"
#include "detectors/panda/v0s/workspace.hpp"

namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE {

using Helix = physics::Helix<Floats>;
using UncertainHelix = physics::UncertainHelix<Floats>;

/// A track of the Forward Tracker in each lane.
class ForwardDaughter {
 public:
  HITWEAVE_FN ForwardDaughter(const Workspace& work, Ints rows) : work_(work), rows_(rows) {}

  [[nodiscard]] HITWEAVE_FN Upstream<Floats> at_first_layer() const {
    const auto own = [&](int i) { return gather(work_.ft.parameter[i], rows_); };
    return {physics::from_slopes(own(0), own(1), own(2), own(3), own(4)), work_.way_back->z_first};
  }

  [[nodiscard]] HITWEAVE_FN UncertainHelix at(Floats z) const {
    Upstream<Floats> upstream = at_first_layer();
    physics::ForwardCovariance<Floats> covariance;
    Floats sigma[5];
    HITWEAVE_UNROLLED
    for (int i = 0, pair = 0; i < 5; ++i) {
      sigma[i] = gather(work_.ft.sigma[i], rows_);
      covariance(i, i) = square(sigma[i]);
      HITWEAVE_UNROLLED
      for (int j = 0; j < i; ++j) covariance(i, j) = sigma[i] * sigma[j] * gather(work_.ft.correlation[pair++], rows_);
    }
    physics::to_cosines(covariance, upstream.track);
    upstream.go_to(*work_.way_back, z, &covariance);

    const Helix helix = upstream.helix();
    const Floats p = upstream.momentum();
    const Floats per_qop = -copy_sign(p, upstream.track.qop);
    const Floats per_cosine = -p / helix.momentum[2];
    const Floats jacobian[6][5]{
        {1.0F, 0.0F, 0.0F, 0.0F, 0.0F},
        {0.0F, 1.0F, 0.0F, 0.0F, 0.0F},
        {0.0F, 0.0F, 0.0F, 0.0F, 0.0F},
        {0.0F, 0.0F, p, 0.0F, per_qop * helix.momentum[0]},
        {0.0F, 0.0F, 0.0F, p, per_qop * helix.momentum[1]},
        {0.0F, 0.0F, per_cosine * helix.momentum[0], per_cosine * helix.momentum[1], per_qop * helix.momentum[2]}};
    return {helix, physics::transformed(covariance, jacobian)};
  }

 private:
  const Workspace& work_;
  Ints rows_;
};

/// A track of the STT in each lane.
class CentralDaughter {
 public:
  Helix at_first_hit;

  HITWEAVE_FN CentralDaughter(const Workspace& work, Ints rows) : work_(work), rows_(rows) {
    constexpr float kLeastCurvature = 1e-5F;
    const stt::FirstStateOf<const float*>& first = work.stt.first;
    const Floats curvature = gather(first.curvature, rows);
    per_curvature_ = 1.0F / copy_sign(max(abs(curvature), Floats(kLeastCurvature)), curvature);
    pt_ = abs(work.gev_per_cm * per_curvature_);
    at_first_hit = {{{gather(first.x, rows), gather(first.y, rows), gather(first.z, rows)}},
                    {{pt_ * gather(first.cos, rows), pt_ * gather(first.sin, rows), pt_ * gather(first.tan_dip, rows)}},
                    copy_sign(Floats(work.gev_per_cm), -curvature)};
  }

  /// Goes back by `path`, which is negative, to a vertex at `radius` from the beam.
  [[nodiscard]] HITWEAVE_FN UncertainHelix back_by(Floats path, Floats radius) const {
    physics::Covariance<5, Floats> covariance;
    HITWEAVE_UNROLLED
    for (int i = 0; i < stt::kCovariances; ++i) covariance.lower[i] = gather(work_.stt.first.covariance[i], rows_);
    const physics::Vector3Of<Floats>& p = at_first_hit.momentum;
    const Floats jacobian[6][5]{{-p[1] / pt_, 0.0F, 0.0F, 0.0F, 0.0F},
                                {p[0] / pt_, 0.0F, 0.0F, 0.0F, 0.0F},
                                {0.0F, 0.0F, 0.0F, 1.0F, 0.0F},
                                {0.0F, -p[1], -p[0] * per_curvature_, 0.0F, 0.0F},
                                {0.0F, p[0], -p[1] * per_curvature_, 0.0F, 0.0F},
                                {0.0F, 0.0F, -p[2] * per_curvature_, 0.0F, pt_}};
    UncertainHelix helix{at_first_hit, physics::transformed(covariance, jacobian)};

    // The vertex detector's share that lies outside of the vertex counts as one sheet, in its middle.
    constexpr float kMiddleOfWay = 0.6F;
    const Floats share = max(1.0F - radius * (1 / stt::kVertexDetectorCm), Floats(0.0F));
    const Floats per_p = helix.per_momentum();
    const Floats per_sine = 1.0F / (per_p * pt_);
    const Floats x0 = share * work_.material.vertex_detector_x0 +
                      select(radius < work_.way_back->strides[work_.way_back->n_strides - 1].pipe_radius,
                             work_.material.pipe_x0 * per_sine, Floats(0.0F));
    helix.go(kMiddleOfWay * path);
    helix.scatter(work_.material.inner_scattering_per_x0 * x0 *
                  physics::scattering_factor(square(per_p), square(gather(work_.stt.mass, rows_))));
    const Floats gain = gather(work_.stt.pt0, rows_) / gather(work_.stt.pt, rows_) - 1.0F;
    helix.momentum = physics::times(fused(share, gain, 1.0F), helix.momentum);
    // How much silicon a track has met is not known well, so its loss is as unsure as it is large.
    helix.doubt_momentum(square(gain));
    helix.go((1 - kMiddleOfWay) * path);
    return helix;
  }

 private:
  const Workspace& work_;
  Ints rows_;
  Floats pt_, per_curvature_;
};

}  // namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE
