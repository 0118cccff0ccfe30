#pragma once

// Elementary functions for host tables and simulators. Standard libraries round these differently,
// and results must not depend on the compiler; these use only +, -, *, / and exact scaling.
// They are good to about 1e-15.

namespace hitweave::math {

inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kDegree = kPi / 180;

double exp(double x);
double log(double x);  // x must be positive
inline double sinh(double x) { return (exp(x) - exp(-x)) / 2; }
inline double cosh(double x) { return (exp(x) + exp(-x)) / 2; }
double sin(double x);
double cos(double x);
double tan(double x);
double atan2(double y, double x);  // 0 for (0, 0)

}  // namespace hitweave::math
