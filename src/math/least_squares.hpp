#pragma once

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE {

/// The normal equations of a weighted linear fit with a few parameters.
template <int kSize, class Number>
struct LeastSquares {
  Number matrix[kSize][kSize];  // the lower triangle; after `factorise`, L and the inverse of D in L D L^T
  Number pull[kSize];

  HITWEAVE_FN LeastSquares() {
    for (int i = 0; i < kSize; ++i) {
      pull[i] = 0.0F;
      for (int j = 0; j <= i; ++j) matrix[i][j] = 0.0F;
    }
  }

  /// A measurement of the first kUsed parameters: the sum of their changes times `slopes` should be `miss`.
  template <int kUsed>
  HITWEAVE_FN void add(const Number (&slopes)[kUsed], Number miss, Number weight) {
    for (int i = 0; i < kUsed; ++i) {
      const Number weighted = weight * slopes[i];
      add_product(pull[i], weighted, miss);
      for (int j = 0; j <= i; ++j) add_product(matrix[i][j], weighted, slopes[j]);
    }
  }

  /// A measurement of one parameter. Every parameter needs one, however weak, so that the matrix is regular.
  HITWEAVE_FN void add_prior(int parameter, Number miss, Number weight) {
    add_product(pull[parameter], weight, miss);
    matrix[parameter][parameter] += weight;
  }

  HITWEAVE_FN void factorise() {
    for (int i = 0; i < kSize; ++i) {
      Number scaled[kSize];
      Number diagonal = matrix[i][i];
      for (int j = 0; j < i; ++j) {
        scaled[j] = matrix[i][j];
        for (int k = 0; k < j; ++k) subtract_product(scaled[j], scaled[k], matrix[j][k]);
        matrix[i][j] = scaled[j] * matrix[j][j];
        subtract_product(diagonal, scaled[j], matrix[i][j]);
      }
      // Rounding must not make a poorly known direction negative.
      matrix[i][i] = 1.0F / max(diagonal, 1e-6F * matrix[i][i]);
    }
  }

  /// Multiplies by the covariance, in place. Of `pull` that makes the best change of the parameters.
  HITWEAVE_FN void solve(Number (&vector)[kSize]) const {
    for (int i = 0; i < kSize; ++i) {
      for (int j = 0; j < i; ++j) subtract_product(vector[i], matrix[i][j], vector[j]);
    }
    for (int i = kSize - 1; i >= 0; --i) {
      vector[i] = vector[i] * matrix[i][i];
      for (int j = i + 1; j < kSize; ++j) subtract_product(vector[i], matrix[j][i], vector[j]);
    }
  }

  HITWEAVE_FN void covariance_with(int parameter, Number (&column)[kSize]) const {
    for (int i = 0; i < kSize; ++i) column[i] = i == parameter ? 1.0F : 0.0F;
    solve(column);
  }

  [[nodiscard]] HITWEAVE_FN Number variance(int parameter) const {
    Number column[kSize];
    covariance_with(parameter, column);
    return column[parameter];
  }
};

}  // namespace hitweave::math::inline HITWEAVE_TARGET_NAMESPACE
