#include "math/elementary.hpp"

#include <algorithm>
#include <cmath>

namespace hitweave::math {
namespace {

constexpr double kLn2 = 0.69314718055994530942;

/// sin(x + quarter_turns * pi / 2)
double turned_sine(double x, int quarter_turns) {
  const double quarters = std::floor(x / (kPi / 2) + 0.5);
  const double rest = x - quarters * (kPi / 2);
  const int quadrant = (static_cast<int>(std::fmod(quarters, 4.0)) + quarter_turns + 4) % 4;
  const bool sine = quadrant % 2 == 0;
  double series = 1;
  for (int order = sine ? 19 : 18; order > 1; order -= 2) series = 1 - series * rest * rest / (order * (order - 1));
  const double value = sine ? rest * series : series;
  return quadrant < 2 ? value : -value;
}

}  // namespace

double exp(double x) {
  x = std::clamp(x, -800.0, 800.0);
  const double doublings = std::floor(x / kLn2 + 0.5);
  const double rest = x - doublings * kLn2;
  double series = 1;
  for (int order = 15; order > 0; --order) series = 1 + series * rest / order;
  return std::ldexp(series, static_cast<int>(doublings));
}

double log(double x) {
  int doublings = 0;
  double mantissa = std::frexp(x, &doublings);
  if (mantissa < 0.7) {
    mantissa *= 2;
    --doublings;
  }
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int order = 23; order > 0; order -= 2) series = series * ratio * ratio + 1.0 / order;
  return 2 * ratio * series + doublings * kLn2;
}

double sin(double x) { return turned_sine(x, 0); }
double cos(double x) { return turned_sine(x, 1); }
double tan(double x) { return sin(x) / cos(x); }

double atan2(double y, double x) {
  if (x == 0 && y == 0) return 0;
  const bool is_steep = std::abs(y) > std::abs(x);
  double tangent = is_steep ? std::abs(x / y) : std::abs(y / x);
  for (int halving = 0; halving < 3; ++halving) tangent /= 1 + std::sqrt(1 + tangent * tangent);
  double series = 0;
  for (int odd = 17; odd > 0; odd -= 2) series = 1.0 / odd - tangent * tangent * series;
  const double angle = is_steep ? kPi / 2 - 8 * tangent * series : 8 * tangent * series;
  return std::copysign(x < 0 ? kPi - angle : angle, y);
}

}  // namespace hitweave::math
