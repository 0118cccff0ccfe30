#pragma once

// The vertex of two tracks, by least squares. They share a point if their distance across both of them is 0, which is
// one condition; where along each that happens follows. See Fruehwirth and Strandlie, Pattern Recognition, Tracking and
// Vertex Reconstruction in Particle Detectors (Springer, 2021), section 8.3, for fits with such conditions.

#include "hitweave/kernel/kernel.hpp"
#include "physics/solenoid.hpp"

namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE {

/// Where the tangents of two helices come closest.
template <class F>
struct Crossing {
  Vector3Of<F> direction[2];
  Vector3Of<F> across;           // of length 1
  Vector3Of<F> path_per_gap[2];  // the path along each, for each cm from the first's place to the second's

  /// Tracks whose angle is below about `least_angle` are taken to meet where they are.
  HITWEAVE_FN Crossing(const Helix<F>& a, const Helix<F>& b, F least_angle)
      : direction{times(a.per_momentum(), a.momentum), times(b.per_momentum(), b.momentum)} {
    constexpr float kTiny = 1e-20F;
    const Vector3Of<F> normal = cross(direction[0], direction[1]);
    const F squared_sine = dot(normal, normal);
    across = times(1.0F / sqrt(squared_sine + kTiny), normal);
    const F per_sine = 1.0F / (squared_sine + square(least_angle));
    path_per_gap[0] = times(per_sine, cross(direction[1], normal));
    path_per_gap[1] = times(per_sine, cross(direction[0], normal));
  }
};

template <class F>
struct Estimate {
  F value, sigma;
};

/// The helices must be close to their vertex already, as all is linear from there.
template <class F>
class TwoTrackVertex {
 public:
  Vector3Of<F> place, momentum[2];
  F chi2;

  HITWEAVE_FN TwoTrackVertex(const UncertainHelix<F>& a, const UncertainHelix<F>& b, F least_angle)
      : tracks_{&a, &b}, crossing_(a, b, least_angle) {
    constexpr float kLeastVariance = 1e-8F;
    F variance = kLeastVariance;
    HITWEAVE_UNROLLED
    for (int track = 0; track < 2; ++track) {
      HITWEAVE_UNROLLED
      for (int i = 0; i < 6; ++i) {
        F sum = 0.0F;
        HITWEAVE_UNROLLED
        for (int j = 0; j < 3; ++j) add_product(sum, tracks_[track]->covariance(i, j), crossing_.across[j]);
        with_miss_[track][i] = track == 0 ? -sum : sum;
        if (i < 3) add_product(variance, sum, crossing_.across[i]);
      }
    }
    const F miss = dot(crossing_.across, plus(F(-1.0F), a.place, b.place));
    per_variance_ = 1.0F / max(variance, F(kLeastVariance));
    chi2 = square(miss) * per_variance_;

    Helix<F> met[2]{a, b};
    HITWEAVE_UNROLLED
    for (int track = 0; track < 2; ++track) {
      HITWEAVE_UNROLLED
      for (int i = 0; i < 3; ++i) {
        subtract_product(met[track].place[i], miss * per_variance_, with_miss_[track][i]);
        subtract_product(met[track].momentum[i], miss * per_variance_, with_miss_[track][3 + i]);
      }
    }
    const Vector3Of<F> gap = plus(F(-1.0F), met[0].place, met[1].place);
    HITWEAVE_UNROLLED
    for (int track = 0; track < 2; ++track) {
      met[track].go(dot(crossing_.path_per_gap[track], gap));
      momentum[track] = met[track].momentum;
    }
    place = times(F(0.5F), plus(F(1.0F), met[0].place, met[1].place));
  }

  /// The error of the vertex along a direction.
  [[nodiscard]] HITWEAVE_FN F sigma_along(const Vector3Of<F>& direction) const {
    const Vector3Of<F> half = times(F(0.5F), direction);
    const Vector3Of<F> none{{0.0F, 0.0F, 0.0F}};
    return sigma_of(half, {none, none}, {dot(half, crossing_.direction[0]), dot(half, crossing_.direction[1])});
  }

  /// Of the parent, if the tracks have these masses.
  [[nodiscard]] HITWEAVE_FN Estimate<F> mass(float first, float second) const {
    const F squares[2]{dot(momentum[0], momentum[0]), dot(momentum[1], momentum[1])};
    const F energy[2]{sqrt(squares[0] + square(first)), sqrt(squares[1] + square(second))};
    const F value =
        sqrt(max(square(first) + square(second) + 2.0F * (energy[0] * energy[1] - dot(momentum[0], momentum[1])),
                 F(square(first + second))));
    // dm/dp is (the other's energy times its own velocity, less the other's momentum) / m.
    const F per_mass = -1.0F / value;
    const Vector3Of<F> slopes[2]{times(per_mass, plus(-energy[1] / energy[0], momentum[0], momentum[1])),
                                 times(per_mass, plus(-energy[0] / energy[1], momentum[1], momentum[0]))};
    return {value, sigma_of({{0.0F, 0.0F, 0.0F}}, slopes,
                            {dot(slopes[0], tracks_[0]->force()), dot(slopes[1], tracks_[1]->force())})};
  }

 private:
  /// Of a quantity with these derivatives by each track's place, its momentum, and its path to the vertex.
  [[nodiscard]] HITWEAVE_FN F sigma_of(const Vector3Of<F>& by_place, const Vector3Of<F> (&by_momentum)[2],
                                       const F (&by_path)[2]) const {
    const Vector3Of<F> by_gap =
        plus(by_path[0], crossing_.path_per_gap[0], times(by_path[1], crossing_.path_per_gap[1]));
    F variance = 0.0F;
    F with_miss = 0.0F;
    HITWEAVE_UNROLLED
    for (int track = 0; track < 2; ++track) {
      Vector<6, F> slopes;
      HITWEAVE_UNROLLED
      for (int i = 0; i < 3; ++i) {
        slopes[i] = by_place[i] + (track == 0 ? -by_gap[i] : by_gap[i]);
        slopes[3 + i] = by_momentum[track][i];
      }
      variance += between(tracks_[track]->covariance, slopes.at, slopes.at);
      with_miss += dot(slopes, with_miss_[track]);
    }
    return sqrt(max(less_product(variance, square(with_miss), per_variance_), F(0.0F)));
  }

  const UncertainHelix<F>* tracks_[2];
  Crossing<F> crossing_;
  Vector<6, F> with_miss_[2];  // the covariance of each track with the distance from the first to the second
  F per_variance_;
};

}  // namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE
