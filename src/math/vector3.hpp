#pragma once

// Vectors in space, for the host.

#include <array>
#include <cmath>

namespace hitweave::math {

using Vector3 = std::array<double, 3>;

inline double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// a + factor * b.
inline Vector3 plus(const Vector3& a, double factor, const Vector3& b) {
  return {a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
}

inline Vector3 times(double factor, const Vector3& a) { return plus({}, factor, a); }
inline double length(const Vector3& a) { return std::sqrt(dot(a, a)); }
inline Vector3 unit(const Vector3& a) { return times(1 / length(a), a); }

/// What is left of `a` across a unit vector.
inline Vector3 across(const Vector3& a, const Vector3& direction) { return plus(a, -dot(a, direction), direction); }

}  // namespace hitweave::math
