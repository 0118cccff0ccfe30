#include <gtest/gtest.h>

#include <cmath>

#include "math/curve.hpp"
#include "math/elementary.hpp"
#include "math/random.hpp"
#include "quality/statistics.hpp"

namespace hitweave::test {
namespace {

TEST(Elementary, AgreesWithTheStandardLibrary) {
  for (int step = -3000; step <= 3000; ++step) {
    const double x = step / 101.0;
    EXPECT_NEAR(math::exp(x) / std::exp(x), 1, 1e-14);
    EXPECT_NEAR(math::log(std::exp(x)), x, 1e-14);
    EXPECT_NEAR(math::sin(x), std::sin(x), 1e-14);
    EXPECT_NEAR(math::cos(x), std::cos(x), 1e-14);
  }
  EXPECT_EQ(math::tan(0), 0);
}

TEST(Curve, InterpolatesAndHoldsItsEnds) {
  const math::Curve curve{{0, 1, 3}, {10, 20, 0}};
  EXPECT_EQ(curve(-5), 10);
  EXPECT_EQ(curve(0.5), 15);
  EXPECT_EQ(curve(2.5), 5);
  EXPECT_EQ(curve(9), 0);
}

TEST(Random, NormalHasUnitWidth) {
  math::Random random(3, 4);
  std::vector<double> values(20000);
  for (double& value : values) value = random.normal();
  EXPECT_NEAR(quality::median(values).value(), 0, 0.03);
  EXPECT_NEAR(quality::width(values).value(), 1, 0.03);
}

}  // namespace
}  // namespace hitweave::test
