#include "detectors/stt/transport.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "physics/units.hpp"

namespace hitweave::stt {
namespace {

constexpr double kPionMass = 0.13957;
constexpr double kStepCm = 0.1;
constexpr double kLongestPathCm = 600;
constexpr double kStopsBelowGev = 0.015;

/// The straws' walls and gas, spread evenly; and the vertex detector, as one thin cylinder.
constexpr double kStrawX0PerCm = 5e-4;
constexpr double kVertexDetectorCm = 7;
constexpr double kVertexDetectorX0 = 0.04;
constexpr double kLossGevPerX0 = 0.05;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
Vector unit(const Vector& a) {
  const double norm = std::sqrt(dot(a, a));
  return {a[0] / norm, a[1] / norm, a[2] / norm};
}
double radius_of(const Pion& pion) {
  return std::sqrt(pion.position[0] * pion.position[0] + pion.position[1] * pion.position[1]);
}
double beta_of(const Pion& pion) { return pion.p / std::sqrt(pion.p * pion.p + kPionMass * kPionMass); }

void step(Pion& pion, double bz) {
  const double half_turn = -pion.charge * physics::kGevPerTeslaCm * bz / pion.p * kStepCm / 2;
  const double cos = 1 - half_turn * half_turn / 2;
  const double sin = half_turn * (1 - half_turn * half_turn / 6);
  const auto turn = [&](const Vector& d) { return Vector{d[0] * cos - d[1] * sin, d[1] * cos + d[0] * sin, d[2]}; };
  const Vector midway = turn(pion.direction);
  for (int i = 0; i < 3; ++i) pion.position[i] += kStepCm * midway[i];
  pion.direction = turn(midway);
  pion.time += kStepCm / (beta_of(pion) * physics::kLightCmPerNs);
}

void pass_material(Pion& pion, double x0, math::Random& random) {
  constexpr double kHighlandGev = 0.0136 * 0.85;  // with its logarithm taken at a few per cent of X0
  const double beta = beta_of(pion);
  const double sigma = kHighlandGev / (beta * pion.p) * std::sqrt(x0);
  const Vector across = unit(cross(pion.direction, {1e-9, 0, 1}));
  const Vector up = cross(pion.direction, across);
  const double a = sigma * random.normal();
  const double b = sigma * random.normal();
  for (int i = 0; i < 3; ++i) pion.direction[i] += a * across[i] + b * up[i];
  pion.direction = unit(pion.direction);
  pion.p -= kLossGevPerX0 * x0 / (beta * beta * beta);
}

/// The pion's distance from a wire, if it comes closest to it within this step.
std::optional<double> passes(const Pion& pion, const Tube& tube, double z_middle) {
  const Vector wire = unit({tube.dx_dz, tube.dy_dz, 1});
  const Vector to_wire{tube.x - pion.position[0], tube.y - pion.position[1], z_middle - pion.position[2]};
  const Vector normal = cross(pion.direction, wire);
  const double ahead = dot(cross(to_wire, wire), normal) / (dot(normal, normal) + 1e-12);
  if (std::abs(ahead) > 0.6 * kStepCm || pion.position[2] < tube.z_low || pion.position[2] > tube.z_high) return {};
  return std::abs(dot(to_wire, unit(normal)));
}

/// Runs `visit(tube)` for the tube of each row that is nearest to a point, if the row is within `reach`.
template <class Visit>
void tubes_near(const Geometry& geometry, const Vector& point, double reach, Visit visit) {
  for (int sector = 0; sector < kSectors; ++sector) {
    const double cos = geometry.sector_cos[sector];
    const double sin = geometry.sector_sin[sector];
    const double depth = point[0] * cos + point[1] * sin;
    const double u = point[1] * cos - point[0] * sin;
    for (int layer = 0; layer < geometry.n_layers && std::abs(u) < depth; ++layer) {
      const TubeRow& row = geometry.rows[layer][sector];
      if (row.n_slots == 0 || std::abs(row.depth - depth) > reach) continue;
      const Tube& first = geometry.tubes[geometry.tube_of_slot[row.first_slot]];
      const double sweep = (first.dy_dz * cos - first.dx_dz * sin) * (point[2] - geometry.z_middle);
      const double place = std::round((u - sweep - row.first_u) / row.pitch);
      if (place < 0 || place >= row.n_slots) continue;
      const int tube = geometry.tube_of_slot[row.first_slot + static_cast<int>(place)];
      if (tube >= 0) visit(geometry.tubes[tube]);
    }
  }
}

}  // namespace

std::vector<Crossing> Transport::crossings_of(Pion pion, math::Random& random) const {
  constexpr int kStepsPerScatter = 10;
  constexpr double kMarginCm = 3;
  const Tube& innermost = geometry.tubes.front();
  const double inner = geometry.rows[innermost.layer][innermost.sector].depth - kMarginCm;
  const double outer = geometry.rows[geometry.n_layers - 1][geometry.tubes.back().sector].depth + kMarginCm;
  std::vector<Crossing> crossings;
  for (int steps = 0; steps * kStepCm < kLongestPathCm && pion.p > kStopsBelowGev; ++steps) {
    const double before = radius_of(pion);
    step(pion, bz);
    const double radius = radius_of(pion);
    if (radius > outer || pion.position[2] > innermost.z_high || pion.position[2] < innermost.z_low) break;
    if ((before < kVertexDetectorCm) != (radius < kVertexDetectorCm))
      pass_material(pion, material * kVertexDetectorX0, random);
    if (radius < inner) continue;
    if (steps % kStepsPerScatter == 0)
      pass_material(pion, material * kStrawX0PerCm * kStepCm * kStepsPerScatter, random);
    tubes_near(geometry, pion.position, straw_radius + kStepCm, [&](const Tube& tube) {
      const std::optional<double> distance = passes(pion, tube, geometry.z_middle);
      const bool is_known = !crossings.empty() && crossings.back().straw == tube.id;
      if (distance && *distance < straw_radius && !is_known) crossings.push_back({tube.id, *distance, pion.time});
    });
  }
  return crossings;
}

}  // namespace hitweave::stt
