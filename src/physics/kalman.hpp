#pragma once

// The Kalman filter's algebra (Fruehwirth, Nucl. Instrum. Meth. A 262 (1987) 444), for any number of parameters and
// with a track in each lane. Measurements come one at a time, so no matrix is ever inverted.

#include "hitweave/kernel/kernel.hpp"
#include "physics/covariance.hpp"

namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE {

template <int kSize, class Number>
struct Vector {
  Number at[kSize];

  HITWEAVE_FN Number& operator[](int i) { return at[i]; }
  HITWEAVE_FN Number operator[](int i) const { return at[i]; }
};

template <int kSize, class Number>
HITWEAVE_FN Number dot(const Vector<kSize, Number>& a, const Vector<kSize, Number>& b) {
  Number sum = a[0] * b[0];
  HITWEAVE_UNROLLED
  for (int i = 1; i < kSize; ++i) add_product(sum, a[i], b[i]);
  return sum;
}

/// The covariance after parameter[kTo] += factor * parameter[kFrom]. A track's Jacobians are products of a few of
/// these.
template <int kTo, int kFrom, int kSize, class Number, class Factor>
HITWEAVE_FN void shear(Covariance<kSize, Number>& c, Factor factor) {
  const Number before = c(kTo, kFrom);
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) {
    if (i != kTo) add_product(c(kTo, i), factor, c(kFrom, i));
  }
  add_product(c(kTo, kTo), factor, before + c(kTo, kFrom));
}

template <int kSize, class Number>
HITWEAVE_FN Covariance<kSize, Number> diagonal(const Vector<kSize, Number>& variances) {
  Covariance<kSize, Number> c;
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) {
    HITWEAVE_UNROLLED
    for (int j = 0; j <= i; ++j) c(i, j) = i == j ? variances[i] : Number(0.0F);
  }
  return c;
}

/// The covariance after parameter[kWhich] *= factor.
template <int kWhich, int kSize, class Number, class Factor>
HITWEAVE_FN void scale(Covariance<kSize, Number>& c, Factor factor) {
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) c(kWhich, i) = c(kWhich, i) * factor;
  c(kWhich, kWhich) = c(kWhich, kWhich) * factor;
}

/// The covariance after the parameters kA and kB have turned: a' = cos a + sin b, and b' = cos b - sin a.
template <int kA, int kB, int kSize, class Number>
HITWEAVE_FN void rotate(Covariance<kSize, Number>& c, Number cos, Number sin) {
  const auto turn = [&](Number& a, Number& b) {
    const Number before = a;
    a = fused(cos, a, sin * b);
    b = less_product(cos * b, sin, before);
  };
  Number b_with_a = c(kA, kB);
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) {
    if (i != kA && i != kB) turn(c(kA, i), c(kB, i));
  }
  turn(c(kA, kA), b_with_a);
  turn(c(kA, kB), c(kB, kB));
  turn(b_with_a, c(kB, kB));
  turn(c(kA, kA), c(kA, kB));
}

/// The covariance of other parameters, whose derivatives are the rows of `jacobian`.
template <int kOthers, int kSize, class Number>
HITWEAVE_FN Covariance<kOthers, Number> transformed(const Covariance<kSize, Number>& c,
                                                    const Number (&jacobian)[kOthers][kSize]) {
  Covariance<kOthers, Number> others;
  HITWEAVE_UNROLLED
  for (int i = 0; i < kOthers; ++i) {
    Vector<kSize, Number> with_own;
    HITWEAVE_UNROLLED
    for (int k = 0; k < kSize; ++k) {
      with_own[k] = 0.0F;
      HITWEAVE_UNROLLED
      for (int l = 0; l < kSize; ++l) add_product(with_own[k], c(k, l), jacobian[i][l]);
    }
    HITWEAVE_UNROLLED
    for (int j = 0; j <= i; ++j) {
      others(i, j) = 0.0F;
      HITWEAVE_UNROLLED
      for (int k = 0; k < kSize; ++k) add_product(others(i, j), with_own[k], jacobian[j][k]);
    }
  }
  return others;
}

/// The covariance of two sums of the parameters, with the factors `a` and `b`.
template <int kSize, class Number>
HITWEAVE_FN Number between(const Covariance<kSize, Number>& c, const Number* a, const Number* b) {
  Number sum = 0.0F;
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) {
    HITWEAVE_UNROLLED
    for (int j = 0; j < kSize; ++j) add_product(sum, a[i] * b[j], c(i, j));
  }
  return sum;
}

/// Takes in a measurement, and returns the gain: the change of the parameters for each unit of its residual.
/// `with_measured` is the covariance of each parameter with what is measured. `weight` is 1 over the residual's
/// variance, or 0 to leave all as it is.
template <int kSize, class Number>
HITWEAVE_FN Vector<kSize, Number> update(Covariance<kSize, Number>& c, const Vector<kSize, Number>& with_measured,
                                         Number weight) {
  Vector<kSize, Number> gain;
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) {
    gain[i] = with_measured[i] * weight;
    HITWEAVE_UNROLLED
    for (int j = 0; j <= i; ++j) subtract_product(c(i, j), gain[i], with_measured[j]);
  }
  return gain;
}

/// The same for a measurement of parameter 0 itself, whose own row then keeps its precision however much it shrinks.
template <int kSize, class Number>
HITWEAVE_FN Vector<kSize, Number> update_first(Covariance<kSize, Number>& c, Number variance, Number weight) {
  Vector<kSize, Number> with_measured;
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) with_measured[i] = c(0, i);
  const Vector<kSize, Number> gain = update(c, with_measured, weight);
  const Number kept = select(weight > 0.0F, variance * weight, Number(1.0F));
  HITWEAVE_UNROLLED
  for (int i = 0; i < kSize; ++i) c(0, i) = with_measured[i] * kept;
  return gain;
}

/// A smoother walks the filter's steps in reverse, and `adjoint` is the covariance of the vector that it carries. This
/// takes it back over a measurement with these `slopes`, and the `gain` and `weight` that `update` had. It returns 1
/// over the variance of the hit's residual from the track through all other hits (de Jong, J. Am. Stat. Assoc. 84
/// (1989) 1085).
template <int kSize, class Number>
HITWEAVE_FN Number smooth_over_measurement(Covariance<kSize, Number>& adjoint, const Vector<kSize, Number>& slopes,
                                           const Vector<kSize, Number>& gain, Number weight) {
  Vector<kSize, Number> with_gain{};
  for (int i = 0; i < kSize; ++i) {
    for (int j = 0; j < kSize; ++j) add_product(with_gain[i], adjoint(i, j), gain[j]);
  }
  const Number unbiased_weight = weight + max(dot(gain, with_gain), Number(0.0F));
  for (int i = 0; i < kSize; ++i) {
    for (int j = 0; j <= i; ++j)
      adjoint(i, j) += slopes[i] * (unbiased_weight * slopes[j] - with_gain[j]) - with_gain[i] * slopes[j];
  }
  return unbiased_weight;
}

/// A covariance as results have it: standard deviations, and correlations in the order of the lower triangle's rows.
template <int kSize, class Number>
struct Errors {
  Number sigma[kSize], correlation[kSize * (kSize - 1) / 2];

  HITWEAVE_FN explicit Errors(const Covariance<kSize, Number>& c) {
    constexpr float kTiny = 1e-30F;  // a parameter that was not fitted has no correlations
    HITWEAVE_UNROLLED
    for (int i = 0, pair = 0; i < kSize; ++i) {
      sigma[i] = sqrt(select(c(i, i) > 0.0F, c(i, i), Number(0.0F)));
      HITWEAVE_UNROLLED
      for (int j = 0; j < i; ++j)
        correlation[pair++] = clamp(c(i, j) / max(sigma[i] * sigma[j], Number(kTiny)), -1.0F, 1.0F);
    }
  }
};

/// Adds scattering that is spread evenly over the `path` just gone, and gives an angle this variance (PDG
/// section 34.3).
template <int kOffset, int kAngle, int kSize, class Number>
HITWEAVE_FN void scatter_along(Covariance<kSize, Number>& c, Number variance, Number path) {
  c(kAngle, kAngle) += variance;
  add_product(c(kOffset, kAngle), variance, 0.5F * path);
  add_product(c(kOffset, kOffset), variance, (1.0F / 3) * square(path));
}

}  // namespace hitweave::physics::inline HITWEAVE_TARGET_NAMESPACE
