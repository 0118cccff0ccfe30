#include "detectors/panda/generator.hpp"

#include <algorithm>
#include <cmath>

#include "math/elementary.hpp"
#include "math/vector3.hpp"
#include "physics/units.hpp"

namespace hitweave::panda {
namespace {

using physics::kLambdaMassGev;
using physics::kPionMassGev;
using physics::kProtonMassGev;
using straws::Vector;

using math::dot;
Vector times(double factor, const Vector& a) { return {factor * a[0], factor * a[1], factor * a[2]}; }
double energy_of(const Vector& momentum, double mass) { return std::sqrt(dot(momentum, momentum) + mass * mass); }

Vector direction_at(double cosine, math::Random& random) {
  const double sine = std::sqrt(std::max(1 - cosine * cosine, 0.0));
  const double azimuth = random.uniform(0, 2 * math::kPi);
  return {sine * math::cos(azimuth), sine * math::sin(azimuth), cosine};
}

/// Of each of two bodies in their parent's frame (PDG section 49.4.2).
double decay_momentum(double parent, double first, double second) {
  return std::sqrt((parent * parent - (first + second) * (first + second)) *
                   (parent * parent - (first - second) * (first - second))) /
         (2 * parent);
}

/// From a parent's frame into the laboratory.
Vector boosted(Vector momentum, double mass, const Vector& parent, double parent_mass) {
  const double along =
      (dot(momentum, parent) / (energy_of(parent, parent_mass) + parent_mass) + energy_of(momentum, mass)) /
      parent_mass;
  for (int axis = 0; axis < 3; ++axis) momentum[axis] += along * parent[axis];
  return momentum;
}

Product product(const Vector& momentum, double mass, int charge) {
  const double p = std::sqrt(dot(momentum, momentum));
  return {{{}, times(1 / p, momentum), p, mass, charge}};
}

double total_energy(double beam_gev) {
  return std::sqrt(2 * kProtonMassGev * (kProtonMassGev + energy_of({0, 0, beam_gev}, kProtonMassGev)));
}

}  // namespace

std::vector<Product> pions(int count, double beam_gev, math::Random& random) {
  constexpr double kMeanPtGev = 0.36;
  constexpr double kRapidityWidth = 0.9;
  std::vector<Product> products;
  for (int i = 0; i < count; ++i) {
    const double pt = kMeanPtGev / 2 * (random.exponential() + random.exponential());
    const double growth = math::exp(kRapidityWidth * random.normal());
    Vector momentum = times(pt, direction_at(0, random));
    momentum[2] = energy_of(momentum, kPionMassGev) * (growth - 1 / growth) / 2;
    products.push_back(product(boosted(momentum, kPionMassGev, {0, 0, beam_gev}, total_energy(beam_gev)), kPionMassGev,
                               i % 2 == 0 ? 1 : -1));
  }
  return products;
}

std::vector<Product> lambda_pair(double beam_gev, math::Random& random) {
  constexpr double kSlopePerGev2 = 8;  // of the cross section in the momentum transfer
  constexpr double kDecayLengthCm = 7.89;
  constexpr int kLambda = 3122;
  const double energy = total_energy(beam_gev);
  if (energy <= 2 * kLambdaMassGev) return {};
  const double p = decay_momentum(energy, kLambdaMassGev, kLambdaMassGev);
  const double per_cosine = 2 * kSlopePerGev2 * p * decay_momentum(energy, kProtonMassGev, kProtonMassGev);
  const Vector forward = direction_at(1 - std::fmod(random.exponential() / per_cosine, 2), random);
  std::vector<Product> products;
  for (const int baryon : {-1, 1}) {
    const Vector parent = boosted(times(-baryon * p, forward), kLambdaMassGev, {0, 0, beam_gev}, energy);
    const double per_momentum = kDecayLengthCm * random.exponential() / kLambdaMassGev;
    const Vector proton = times(decay_momentum(kLambdaMassGev, kProtonMassGev, kPionMassGev),
                                direction_at(random.uniform(-1, 1), random));
    for (Product daughter :
         {product(boosted(proton, kProtonMassGev, parent, kLambdaMassGev), kProtonMassGev, baryon),
          product(boosted(times(-1, proton), kPionMassGev, parent, kLambdaMassGev), kPionMassGev, -baryon)}) {
      daughter.position = times(per_momentum, parent);
      daughter.time = per_momentum * energy_of(parent, kLambdaMassGev) / physics::kLightCmPerNs;
      daughter.is_primary = false;
      daughter.mother_pdg = baryon * kLambda;
      products.push_back(daughter);
    }
  }
  return products;
}

}  // namespace hitweave::panda
