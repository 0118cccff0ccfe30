// Scattering, energy loss and the Kalman filter, against published values and closed formulas.

#include <gtest/gtest.h>

#include <cmath>

#include "physics/extrapolation.hpp"
#include "physics/kalman.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::test {
namespace {

TEST(Matter, TakesWhatThePdgGivesForAParticleOfLeastIonisation) {
  EXPECT_NEAR(physics::mean_loss_gev_cm2_per_gram(physics::kSilicon, 3.4), 1.664e-3, 0.07e-3);
  EXPECT_NEAR(physics::mean_loss_gev_cm2_per_gram(physics::kNeon, 3.3), 1.724e-3, 0.05e-3);
}

TEST(Matter, ASheetScattersAndSlowsATrackAndTheWayBackRestoresIt) {
  constexpr double kX0 = 0.01;
  const physics::Matter matter{.sheets = {{20, kX0}},
                               .scattering_per_x0 = physics::scattering_per_x0(kX0),
                               .loss_gev_per_x0 = 0.04,
                               .mass_gev = physics::kPionMassGev};
  physics::UncertainTrack track{{0, {0, 0, 0, 0, 0.5}}};
  ASSERT_TRUE(physics::carry({}, matter, 120, track));
  const double angle = 0.0136 / 2 * 0.1 * 0.825;  // Highland's, at 2 GeV/c
  EXPECT_NEAR(std::sqrt(track.covariance[2][2]), angle, 0.01 * angle);
  EXPECT_NEAR(std::sqrt(track.covariance[1][1]), 100 * angle, angle);
  EXPECT_NEAR(1 / track.parameters[4], 2 - 0.04 * kX0, 1e-5);
  ASSERT_TRUE(physics::carry({}, matter, 0, track));
  EXPECT_NEAR(track.parameters[4], 0.5, 1e-7);
  EXPECT_NEAR(track.path, 0, 1e-9);
}

TEST(Kalman, AFilterAlongALineGivesTheErrorsOfLeastSquares) {
  constexpr int kPoints = 9;
  constexpr float kVariance = 0.04F;
  auto errors = physics::diagonal<2, float>({{100, 100}});
  for (int point = 0; point < kPoints; ++point) {
    physics::shear<0, 1>(errors, 1.0F);
    physics::update_first(errors, kVariance, 1 / (errors(0, 0) + kVariance));
  }
  EXPECT_NEAR(errors(1, 1) / kVariance, 12.0 / (kPoints * (kPoints * kPoints - 1)), 1e-4);
  EXPECT_NEAR(errors(0, 0) / kVariance, 2.0 * (2 * kPoints - 1) / (kPoints * (kPoints + 1)), 1e-3);
}

}  // namespace
}  // namespace hitweave::test
