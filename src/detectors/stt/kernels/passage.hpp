#pragma once

// What the straws, the vertex detector and the beam pipe do to the particle of each lane's helix.

#include "detectors/stt/kernels/hits_along.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "physics/energy_loss.hpp"
#include "physics/helix_step.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

struct Passage {
  physics::HelixScattering<Floats> effect;
  Floats secant;                             // of the dip
  Floats scattering_per_x0;                  // the variance of the angle, over that of a fast particle of 1 GeV/c
  Floats beta_gamma, slowing_per_gev;        // the latter is dp / p for each GeV that it loses
  Floats scattering_per_cm, slowing_per_cm;  // in the straws, for each cm of path across the beam

  /// A track without skewed hits has mostly left through the far end.
  static constexpr float kUsualTanDip = 2.5F;

  HITWEAVE_FN Passage(const Model& model, const ArcHelices& helix)
      : effect(select(helix.n_stereo > 0, helix.tan_dip,
                      select(abs(helix.circle.curvature) > kLooperCurvature, Floats(1.0F), Floats(kUsualTanDip)))),
        secant(sqrt(effect.of_angle)) {
    // A slower hadron would stop within the arc. What seems slower is an electron, or has no measured dip.
    constexpr float kSlowestPionGev = 0.06F;
    constexpr float kSlowestProtonGev = 0.18F;
    const Floats lowest_gev = select(helix.mass < kProtonMass, Floats(kSlowestPionGev), Floats(kSlowestProtonGev));
    constexpr float kWithoutFieldGev = 1;  // assumed
    const Material& material = model.material;
    const Floats pt = abs(model.gev_per_cm) / max(abs(helix.circle.curvature) + helix.sigma_curvature, kLeastCurvature);
    const Floats p = model.gev_per_cm == 0.0F ? Floats(kWithoutFieldGev) : max(pt * secant, lowest_gev);
    const Floats per_p2 = 1.0F / square(p);
    scattering_per_x0 = physics::scattering_factor(per_p2, square(helix.mass));
    beta_gamma = p / helix.mass;
    slowing_per_gev = sqrt(square(p) + square(helix.mass)) * per_p2;
    scattering_per_cm = material.straws_scattering_per_cm * secant * scattering_per_x0;
    slowing_per_cm =
        material.straws_grams_per_cm * secant * slowing_per_gev * physics::bethe_loss(physics::kStraws, beta_gamma);
  }
};

/// The beam pipe and the vertex detector, which lie between the closest approach and the first straw.
struct InnerMaterial {
  Floats momentum_gain;  // relative, on the way back through them

  /// `distance` is that of the closest approach from the beam.
  HITWEAVE_FN InnerMaterial(const Model& model, const Passage& passage, Floats distance) {
    const Material& material = model.material;
    const Floats share = max(1.0F - abs(distance) * (1 / kVertexDetectorCm), 0.0F);
    const Floats pipe_x0 = share * material.pipe_x0 * passage.secant;
    const Floats silicon_x0 = share * material.vertex_detector_x0;
    pipe_ = material.inner_scattering_per_x0 * passage.scattering_per_x0 * pipe_x0;
    silicon_ = material.inner_scattering_per_x0 * passage.scattering_per_x0 * silicon_x0;
    // A forward track leaves through the discs, at a smaller radius.
    reach_ = min(kVertexDetectorLengthCm / sqrt(max(passage.effect.of_relative_curvature, 1.0F)), kVertexDetectorCm);
    constexpr float kMostGain = 0.5F;  // beyond this the loss is no longer in proportion to the thickness
    const Floats grams = physics::kSilicon.grams_per_x0 * (pipe_x0 + silicon_x0);
    momentum_gain =
        min(grams * physics::bethe_loss(physics::kSilicon, passage.beta_gamma) * passage.slowing_per_gev, kMostGain);
  }

  /// The silicon is spread evenly over the way out to `reach_`, and the pipe is next to the beam.
  template <int kPlace, int kSlope, int kSize>
  HITWEAVE_FN void scatter(physics::Covariance<kSize, Floats>& c, Floats effect) const {
    constexpr float kFirstLayerCm = 2.5F;  // shifts the middle of the way outward
    physics::scatter_along<kPlace, kSlope>(c, effect * silicon_, -(reach_ + kFirstLayerCm));
    c(kSlope, kSlope) += effect * pipe_;
  }

 private:
  Floats pipe_, silicon_, reach_;
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
