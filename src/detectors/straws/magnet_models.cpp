#include "detectors/straws/magnet_models.hpp"

#include <algorithm>
#include <cmath>

#include "math/elementary.hpp"

namespace hitweave::straws {
namespace {

using physics::Vector3;

std::vector<double> even_nodes(double first, double last, double step) {
  std::vector<double> nodes;
  for (int i = 0; first + i * step <= last; ++i) nodes.push_back(first + i * step);
  return nodes;
}

/// Two rectangles of opposite magnetic charge, at y = -half_gap and half_gap. Their field obeys Maxwell's equations.
struct PolePair {
  double strength_t, half_width, z_from, z_to, half_gap;
};

constexpr std::array kPolePairs{
    PolePair{6.033, 106.259, 383.5006, 555.8611, 66.1827}, PolePair{-1.916, 109.5817, 340.0243, 386.1784, 66.6237},
    PolePair{-3.8696, 90.0326, 406.6215, 539.6606, 62.0017}, PolePair{-1.6113, 132.7645, 406.5247, 585.4132, 93.3845}};

/// With u, v and w the offsets in x, y and z from a corner and r their length, each of the eight corners adds
/// (-ln(w + r), atan(u w / (v r)), -ln(u + r)) / 4 pi, with a sign that changes from one corner to the next.
Vector3 field_of(const PolePair& poles, const Vector3& point) {
  double x_product = 1;
  double z_product = 1;
  double solid_angle = 0;
  for (const double plate : {-1.0, 1.0}) {
    for (const double side : {-1.0, 1.0}) {
      const double u = point[0] - side * poles.half_width;
      const double v = point[1] - plate * poles.half_gap;
      const std::array w{point[2] - poles.z_from, point[2] - poles.z_to};
      const std::array r{std::sqrt(u * u + v * v + w[0] * w[0]), std::sqrt(u * u + v * v + w[1] * w[1])};
      const int plus = plate == side ? 0 : 1;
      x_product *= (w[plus] + r[plus]) / (w[1 - plus] + r[1 - plus]);
      z_product *= (u + r[plus]) / (u + r[1 - plus]);
      const std::array tangent{u * w[plus] / (v * r[plus]), u * w[1 - plus] / (v * r[1 - plus])};
      solid_angle += math::atan2(tangent[0] - tangent[1], 1 + tangent[0] * tangent[1]);
    }
  }
  const double scale = poles.strength_t / (4 * math::kPi);
  return {-scale * math::log(x_product), scale * solid_angle, -scale * math::log(z_product)};
}

double fermi_step(double z, double edge, double width) { return 1 / (1 + math::exp((z - edge) / width)); }

}  // namespace

const physics::FieldMap& dipole_model() {
  static const physics::FieldMap model = [] {
    constexpr double kStepCm = 5;
    constexpr double kHighestCm = 56;  // nearer to the poles the model means nothing, and it is held constant
    physics::FieldMap map{{even_nodes(0, 200, kStepCm), even_nodes(0, 60, kStepCm), even_nodes(280, 670, kStepCm)},
                          {},
                          physics::Symmetry::dipole};
    map.sample([&](const Vector3& point) {
      Vector3 sum{};
      for (const PolePair& poles : kPolePairs) {
        const Vector3 own = field_of(poles, {point[0], std::min(point[1], kHighestCm), point[2]});
        for (int axis = 0; axis < 3; ++axis) sum[axis] += own[axis];
      }
      return sum;
    });
    return map;
  }();
  return model;
}

math::Curve dipole_profile(double tesla_metres) {
  constexpr double kStepCm = 0.5;
  math::Curve field{even_nodes(150, 850, kStepCm), {}};
  double integral_tm = 0;
  for (const double z : field.x) {
    // A plateau that sinks by 13.92 % a metre, between two smooth edges.
    field.y.push_back((1 - 0.1392 * (z - 450) / 100) * fermi_step(z, 376.23, -14.02) * fermi_step(z, 582.60, 18.22));
    integral_tm += field.y.back() * kStepCm / 100;
  }
  for (double& tesla : field.y) tesla *= tesla_metres / integral_tm;
  return field;
}

physics::FieldMap solenoid_model(double tesla) {
  constexpr double kEndCm = 192.7;
  constexpr double kEndWidthCm = 15;
  constexpr double kRadialShare = 0.6;  // of what a free end has: the yoke takes the rest of the flux
  constexpr double kFarCm = 500;
  physics::FieldMap map{{{{0, kFarCm}, {0, kFarCm}, even_nodes(-170, 420, 1)}}, {}, physics::Symmetry::solenoid};
  map.sample([&](const Vector3& point) {
    const double inside = fermi_step(point[2], kEndCm, kEndWidthCm);
    const double radial_per_cm = kRadialShare * tesla / 2 * inside * (1 - inside) / kEndWidthCm;
    return Vector3{radial_per_cm * point[0], radial_per_cm * point[1], tesla * inside};
  });
  return map;
}

}  // namespace hitweave::straws
