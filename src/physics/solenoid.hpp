#pragma once

// A particle anywhere in a field along z. In its place and its momentum the motion is linear, so errors are carried
// exactly.

#include "hitweave/kernel/kernel.hpp"
#include "math/exponentials.hpp"
#include "physics/kalman.hpp"

namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE {

/// A clockwise turn by up to half a circle either way.
template <class F>
struct Turn {
  F cos, sin;
  F ahead, aside;  // the chord, in units of the path: along the first direction, and to the right of it

  HITWEAVE_FN explicit Turn(F angle) {
    constexpr float kHalfCircle = 3.2F;
    const F half = 0.5F * clamp(angle, -kHalfCircle, kHalfCircle);
    const F chord = math::polynomial(square(half), 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
    const F half_cos =
        math::polynomial(square(half), 1.0F, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
    const F half_sin = chord * half;
    cos = less_product(1.0F, 2.0F * half_sin, half_sin);
    sin = 2.0F * half_sin * half_cos;
    ahead = chord * half_cos;
    aside = chord * half_sin;
  }

  /// Moves a place by `length` times a direction that turns meanwhile.
  HITWEAVE_FN void apply(F length, F& x, F& y, F& along_x, F& along_y) const {
    add_product(x, length, fused(ahead, along_x, aside * along_y));
    add_product(y, length, less_product(ahead * along_y, aside, along_x));
    const F before = along_x;
    along_x = fused(cos, along_x, sin * along_y);
    along_y = less_product(cos * along_y, sin, before);
  }
};

template <class F>
using Vector3Of = Vector<3, F>;

template <class F>
HITWEAVE_FN Vector3Of<F> cross(const Vector3Of<F>& a, const Vector3Of<F>& b) {
  return {{less_product(a[1] * b[2], a[2], b[1]), less_product(a[2] * b[0], a[0], b[2]),
           less_product(a[0] * b[1], a[1], b[0])}};
}

/// factor * a + b.
template <int kSize, class F>
HITWEAVE_FN Vector<kSize, F> plus(F factor, const Vector<kSize, F>& a, Vector<kSize, F> b) {
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) add_product(b[i], factor, a[i]);
  return b;
}

template <int kSize, class F>
HITWEAVE_FN Vector<kSize, F> times(F factor, Vector<kSize, F> a) {
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) a[i] = factor * a[i];
  return a;
}

template <class F>
struct Helix {
  Vector3Of<F> place, momentum;
  F bending;  // its charge times Bz, in GeV/c for each cm

  [[nodiscard]] HITWEAVE_FN F per_momentum() const { return 1.0F / sqrt(dot(momentum, momentum)); }

  /// The change of the momentum for each cm of path.
  [[nodiscard]] HITWEAVE_FN Vector3Of<F> force() const {
    const F rate = bending * per_momentum();
    return {{rate * momentum[1], -rate * momentum[0], 0.0F}};
  }

  HITWEAVE_FN void go(F path) {
    const F length = path * per_momentum();
    Turn<F>(bending * length).apply(length, place[0], place[1], momentum[0], momentum[1]);
    add_product(place[2], length, momentum[2]);
  }
};

/// The covariance is that of x, y, z, px, py and pz.
template <class F>
struct UncertainHelix : Helix<F> {
  Covariance<6, F> covariance;

  HITWEAVE_FN void go(F path) {
    const F length = path * this->per_momentum();
    const Turn<F> turn(this->bending * length);
    shear<0, 3>(covariance, length * turn.ahead);
    shear<0, 4>(covariance, length * turn.aside);
    shear<1, 4>(covariance, length * turn.ahead);
    shear<1, 3>(covariance, -length * turn.aside);
    shear<2, 5>(covariance, length);
    rotate<3, 4>(covariance, turn.cos, turn.sin);
    Helix<F>::go(path);
  }

  /// Adds this variance to that of the size of the momentum, as a share of it.
  HITWEAVE_FN void doubt_momentum(F variance) {
    HITWEAVE_UNROLLED
    for (int i = 0; i < 3; ++i) {
      HITWEAVE_UNROLLED
      for (int j = 0; j <= i; ++j)
        add_product(covariance(3 + i, 3 + j), variance * this->momentum[i], this->momentum[j]);
    }
  }

  /// Adds scattering by an angle of this variance, in both directions across the track.
  HITWEAVE_FN void scatter(F variance) {
    const F squared = dot(this->momentum, this->momentum);
    HITWEAVE_UNROLLED
    for (int i = 0; i < 3; ++i) add_product(covariance(3 + i, 3 + i), variance, squared);
    doubt_momentum(-variance);
  }
};

}  // namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE
