#include "detectors/stt/transport.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "math/vector3.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::stt {
namespace {

constexpr double kStepCm = 0.1;
constexpr double kLongestPathCm = 600;
constexpr double kStopsBelowBetaGamma = 0.1;

constexpr double kPipeRadiusCm = 1;
constexpr std::array kBarrelRadiiCm{2.5, 5.25, 9.25, double{kVertexDetectorCm}};

using math::dot;
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
Vector unit(const Vector& a) {
  const double norm = std::sqrt(dot(a, a));
  return {a[0] / norm, a[1] / norm, a[2] / norm};
}
double radius_of(const Particle& particle) {
  return std::sqrt(particle.position[0] * particle.position[0] + particle.position[1] * particle.position[1]);
}
double beta_of(const Particle& particle) {
  return particle.p / std::sqrt(particle.p * particle.p + particle.mass * particle.mass);
}

void step(Particle& particle, double bz) {
  const double half_turn = -particle.charge * physics::kGevPerTeslaCm * bz / particle.p * kStepCm / 2;
  const double cos = 1 - half_turn * half_turn / 2;
  const double sin = half_turn * (1 - half_turn * half_turn / 6);
  const auto turn = [&](const Vector& d) { return Vector{d[0] * cos - d[1] * sin, d[1] * cos + d[0] * sin, d[2]}; };
  const Vector midway = turn(particle.direction);
  for (int i = 0; i < 3; ++i) particle.position[i] += kStepCm * midway[i];
  particle.direction = turn(midway);
  particle.time += kStepCm / (beta_of(particle) * physics::kLightCmPerNs);
}

/// `scattering` is the variance of the angle for a fast particle of 1 GeV/c, and `grams` the thickness in g/cm^2.
void pass_material(Particle& particle, double scattering, const physics::Medium& medium, double grams,
                   math::Random& random) {
  const double mass_squared = particle.mass * particle.mass;
  const double sigma = std::sqrt(scattering * physics::scattering_factor(1 / (particle.p * particle.p), mass_squared));
  const Vector across = unit(cross(particle.direction, {1e-9, 0, 1}));
  const Vector up = cross(particle.direction, across);
  const double a = sigma * random.normal();
  const double b = sigma * random.normal();
  for (int i = 0; i < 3; ++i) particle.direction[i] += a * across[i] + b * up[i];
  particle.direction = unit(particle.direction);
  const double energy = std::sqrt(particle.p * particle.p + mass_squared) -
                        grams * physics::mean_loss_gev_cm2_per_gram(medium, particle.p / particle.mass);
  particle.p = energy > particle.mass ? std::sqrt(energy * energy - mass_squared) : 0;
}

/// The pipe, or a layer of the vertex detector, if the last step has crossed one. A forward track meets discs instead
/// of the barrels, which comes to smaller radii.
void pass_inner_layers(Particle& particle, double radius_before, const Material& material, double factor,
                       math::Random& random) {
  const double radius = radius_of(particle);
  const double sine = std::sqrt(1 - particle.direction[2] * particle.direction[2]);
  const double shrinking =
      std::min(kVertexDetectorLengthCm / kVertexDetectorCm * sine / std::abs(particle.direction[2]), 1.0);
  const auto crosses = [&](double layer) { return (radius_before < layer) != (radius < layer); };
  double x0 = crosses(kPipeRadiusCm) ? material.pipe_x0 / std::max(sine, 0.01) : 0;
  for (const double layer : kBarrelRadiiCm)
    x0 += crosses(layer * shrinking) ? material.vertex_detector_x0 / kBarrelRadiiCm.size() : 0;
  if (x0 > 0)
    pass_material(particle, factor * x0 * material.inner_scattering_per_x0, physics::kSilicon,
                  factor * x0 * physics::kSilicon.grams_per_x0, random);
}

/// Evenly in the pion's own frame.
Particle muon_from(const Particle& pion, math::Random& random) {
  constexpr double kMuon = physics::kMuonMassGev;
  const double own_p = (pion.mass * pion.mass - kMuon * kMuon) / (2 * pion.mass);
  const double cos = random.uniform(-1, 1);
  const double azimuth = random.uniform(0, 2 * math::kPi);
  const double ahead =
      (std::sqrt(pion.p * pion.p + pion.mass * pion.mass) * own_p * cos + pion.p * (pion.mass - own_p)) / pion.mass;
  const double aside = own_p * std::sqrt(1 - cos * cos);
  const Vector across = unit(cross(pion.direction, {1e-9, 0, 1}));
  const Vector up = cross(pion.direction, across);
  Vector momentum;
  for (int i = 0; i < 3; ++i)
    momentum[i] = ahead * pion.direction[i] + aside * (math::cos(azimuth) * across[i] + math::sin(azimuth) * up[i]);
  return {pion.position, unit(momentum), std::sqrt(dot(momentum, momentum)), kMuon, pion.charge, pion.time};
}

/// The particle's distance from a wire, if it comes closest to it within this step.
std::optional<double> passes(const Particle& particle, const Tube& tube, double z_middle) {
  const Vector wire = unit({tube.dx_dz, tube.dy_dz, 1});
  const Vector to_wire{tube.x - particle.position[0], tube.y - particle.position[1], z_middle - particle.position[2]};
  const Vector normal = cross(particle.direction, wire);
  const double ahead = dot(cross(to_wire, wire), normal) / (dot(normal, normal) + 1e-12);
  if (std::abs(ahead) > 0.6 * kStepCm || particle.position[2] < tube.z_low || particle.position[2] > tube.z_high)
    return {};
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

Flight Transport::flight_of(Particle particle, math::Random& random) const {
  constexpr int kStepsPerScatter = 10;
  constexpr double kMarginCm = 3;
  const Tube& innermost = geometry.tubes.front();
  const double inner = geometry.rows[innermost.layer][innermost.sector].depth - kMarginCm;
  const double outer = geometry.rows[geometry.n_layers - 1][geometry.tubes.back().sector].depth + kMarginCm;
  constexpr double kPionLifetimeCm = 780.45;  // c tau
  const bool decays = has_decays && particle.mass == physics::kPionMassGev;
  double lifetime_left = decays ? kPionLifetimeCm * random.exponential() : HUGE_VAL;
  Flight flight{{}, particle, {}};
  std::vector<Crossing>& crossings = flight.crossings;
  for (int steps = 0; steps * kStepCm < kLongestPathCm && particle.p > kStopsBelowBetaGamma * particle.mass; ++steps) {
    const double before = radius_of(particle);
    step(particle, bz);
    const double radius = radius_of(particle);
    if (radius > outer || particle.position[2] > innermost.z_high || particle.position[2] < innermost.z_low) break;
    if ((lifetime_left -= kStepCm * particle.mass / particle.p) < 0) {
      flight.muon = muon_from(particle, random);
      break;
    }
    if (radius < inner) {
      pass_inner_layers(particle, before, material, material_factor, random);
      continue;
    }
    if (steps % kStepsPerScatter == 0 && radius > inner + kMarginCm - straw_radius) {
      const double path = material_factor * kStepCm * kStepsPerScatter;
      pass_material(particle, path * material.straws_scattering_per_cm, physics::kStraws,
                    path * material.straws_grams_per_cm, random);
    }
    if (crossings.empty()) flight.at_first_crossing = particle;
    tubes_near(geometry, particle.position, straw_radius + kStepCm, [&](const Tube& tube) {
      const std::optional<double> distance = passes(particle, tube, geometry.z_middle);
      const bool is_known = !crossings.empty() && crossings.back().straw == tube.id;
      if (distance && *distance < straw_radius && !is_known) crossings.push_back({tube.id, *distance, particle.time});
    });
  }
  return flight;
}

}  // namespace hitweave::stt
