#include "detectors/velo/generator.hpp"

namespace hitweave::velo {
namespace {

// These follow LHCb's simulation of minimum-bias collisions in Run 3.
constexpr double kLuminousSigmaMm = 63;
constexpr double kMeanParticles = 62;
constexpr double kLargestEta = 5.3;
constexpr double kMeanPtGev = 0.44;
constexpr double kStrangeShare = 0.06;
constexpr double kBeautyShare = 0.03;  // of the collisions

/// The flight across the beam of a parent with that mean momentum, and the momentum that its decay gives a daughter.
struct Decay {
  Particle::Origin origin;
  int daughters;
  double mean_flight_mm, pt_gev, kick_gev;
};
constexpr Decay kStrange{Particle::Origin::strange, 2, 15, 0.6, 0.12};
constexpr Decay kBeauty{Particle::Origin::beauty, 4, 0.5, 5, 0.6};

void add_daughters(const Particle& parent, const Decay& decay, math::Random& random, std::vector<Particle>& particles) {
  const double flight = decay.mean_flight_mm * random.exponential();
  const double pt = decay.pt_gev / decay.daughters;
  for (int i = 0; i < decay.daughters; ++i) {
    const double spread = decay.kick_gev / pt;
    particles.push_back({parent.x + flight * math::cos(parent.phi), parent.y + flight * math::sin(parent.phi),
                         parent.z + flight * math::sinh(parent.eta), pt * random.uniform(0.3, 1.7),
                         parent.eta + spread * random.normal(), parent.phi + spread * random.normal(), decay.origin});
  }
}

}  // namespace

Collision collide(const tracks::Beam& beam, math::Random& random) {
  Collision collision{0, 0, kLuminousSigmaMm * random.normal(), {}};
  collision.x = beam.x + beam.tx * collision.z + beam.sigma * random.normal();
  collision.y = beam.y + beam.ty * collision.z + beam.sigma * random.normal();
  const auto primary = [&](double least_eta, double most_eta) {
    // The sum of two exponentials has the shape of the spectrum in pT.
    const double soft = random.exponential();
    return Particle{collision.x,
                    collision.y,
                    collision.z,
                    0.02 + kMeanPtGev / 2 * (soft + random.exponential()),
                    random.uniform(least_eta, most_eta),
                    random.uniform(-math::kPi, math::kPi),
                    Particle::Origin::collision};
  };
  const auto count = static_cast<int>(4 + kMeanParticles * random.exponential());
  for (int i = 0; i < count; ++i) {
    const Particle own = primary(-kLargestEta, kLargestEta);
    if (random.chance(kStrangeShare)) {
      add_daughters(own, kStrange, random, collision.particles);
    } else {
      collision.particles.push_back(own);
    }
  }
  if (random.chance(kBeautyShare)) add_daughters(primary(2, 5), kBeauty, random, collision.particles);
  return collision;
}

}  // namespace hitweave::velo
