// Helices and their vertex, against closed formulas and the scatter of many fits.

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "math/random.hpp"
#include "physics/two_track_vertex.hpp"

namespace hitweave::test {
namespace {

using Track = physics::UncertainHelix<float>;

constexpr float kBending = 0.006F;  // 2 T
constexpr std::array kSigmas{0.02F, 0.03F, 0.05F, 0.002F, 0.001F, 0.01F};

TEST(Helix, HalfATurnCrossesTheCircle) {
  physics::Helix<float> helix{{{0, 0, 0}}, {{0.3F, 0, 0.4F}}, kBending};
  helix.go(static_cast<float>(M_PI) * 0.5F / kBending);
  EXPECT_NEAR(helix.place[0], 0, 1e-3);
  EXPECT_NEAR(helix.place[1], -100, 1e-3);
  EXPECT_NEAR(helix.place[2], M_PI * 0.4 / kBending, 1e-3);
  EXPECT_NEAR(helix.momentum[0], -0.3, 1e-5);
}

/// Measured 20 cm from the vertex with `kSigmas`, and carried back.
Track measured(physics::Helix<float> helix, math::Random& random) {
  helix.go(20);
  Track track{helix, {}};
  for (int i = 0; i < 6; ++i) {
    (i < 3 ? track.place[i] : track.momentum[i - 3]) += kSigmas[i] * static_cast<float>(random.normal());
    track.covariance(i, i) = kSigmas[i] * kSigmas[i];
  }
  track.go(-20);
  return track;
}

TEST(TwoTrackVertex, ItsErrorsMatchItsScatter) {
  constexpr int kFits = 4000;
  const physics::Helix<float> proton{{{1, 2, 10}}, {{0.2F, 0.1F, 1.5F}}, kBending};
  const physics::Helix<float> pion{proton.place, {{-0.06F, 0.05F, 0.25F}}, -kBending};
  const double energy = std::hypot(std::hypot(0.2, 0.1, 1.5), 0.938) + std::hypot(std::hypot(0.06, 0.05, 0.25), 0.14);
  const double mass = std::sqrt(std::pow(energy, 2) - std::pow(std::hypot(0.14, 0.15, 1.75), 2));
  math::Random random(1, 0);
  std::array<double, 3> squares{};
  for (int fit = 0; fit < kFits; ++fit) {
    const Track a = measured(proton, random);
    const Track b = measured(pion, random);
    const physics::TwoTrackVertex<float> vertex(a, b, 1e-3F);
    const physics::Estimate<float> found = vertex.mass(0.938F, 0.14F);
    squares[0] += vertex.chi2;
    squares[1] += std::pow((found.value - mass) / found.sigma, 2);
    squares[2] += std::pow((vertex.place[2] - 10) / vertex.sigma_along({{0, 0, 1}}), 2);
  }
  for (const double sum : squares) EXPECT_NEAR(sum / kFits, 1, 0.1) << &sum - squares.data();
}

}  // namespace
}  // namespace hitweave::test
