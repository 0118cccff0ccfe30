// `calibrate` against flaws that the tests put in themselves.

#include <algorithm>
#include <cmath>

#include "detectors/registry.hpp"
#include "hitweave/calibrate.hpp"
#include "math/random.hpp"
#include "quality/statistics.hpp"
#include "straws/stand.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

Table small_stand() { return drawing_of({{0, 0}, {8, 90}, {16, 45}, {24, -45}, {32, 0}, {40, 90}}); }

Calibration calibrated(const std::string& detector, const Conditions& conditions, StrawSample& sample) {
  return calibrate(detector, conditions, sample.batch(), {Backend::cpu});
}

double drift_ns(double radius_cm) { return 90 * radius_cm + 500 * radius_cm * radius_cm; }

/// A delay that is common, one for each 16 straws, and one for each.
double delay_ns(std::int64_t straw) {
  return 640 + 6 * math::Random(1, straw / 16).normal() + math::Random(2, straw).normal();
}

/// The scatter of the offsets about the true delays, and their common error, for the straws that have the most hits.
std::pair<double, double> offset_errors(const Calibration& found, const Table& hits, int least_hits) {
  std::map<std::int64_t, int> counts;
  for (const int straw : hits["straw"].values<int>()) ++counts[straw];
  const Table& offsets = found.conditions.tables.at("drift.offsets");
  std::vector<double> misses;
  for (std::size_t row = 0; row < offsets.rows(); ++row) {
    const std::int64_t straw = offsets["straw"].integer(row);
    if (counts[straw] >= least_hits) misses.push_back(offsets["offset_ns"].number(row) - delay_ns(straw));
  }
  return {quality::width(misses).value(), quality::median(misses).value()};
}

/// Each double layer 0.5 mm off, one way or the other.
Table shifted_double_layers(int layers) {
  Table table{"alignment", {{"layer", Type::int32}, {"shift_cm", Type::float64}}};
  for (int layer = 0; layer < layers; ++layer) {
    table["layer"].push_back(layer + 1);
    table["shift_cm"].push_back(math::Random(3, layer / 2).chance(0.5) ? 0.05 : -0.05);
  }
  return table;
}

TEST(CalibrationPhysics, FindsTimesBadStrawsAndAlignmentOfAStand) {
  constexpr int kDead = 20, kHot = 301;
  const Conditions drawn = stand_conditions(small_stand());
  Conditions real = stand_conditions(small_stand(), {{"straw.sigma_cm", 0.011}, {"simulate.noise", 0.004}});
  real.tables["alignment"] = shifted_double_layers(12);
  real.tables["alignment"].columns.emplace_back(
      "turn_rad", std::vector{0.0, 0.0, 0.0, 0.0, 0.003, 0.003, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0});
  real.tables["mask"] = {"mask", {{"straw", std::vector{kDead}}}};
  StrawSample sample("straws", real, 5000);
  for (std::size_t row = 0; row < sample.hits().rows(); row += 2) {
    if (sample.hits()["particle"].integer(row) == 0) sample.hits()["straw"].values<int>()[row] = kHot;
  }
  const auto ideal = sample.quality(real);
  sample.to_times([](std::int64_t straw, double radius) { return drift_ns(radius) + delay_ns(straw); });
  const Calibration found = calibrated("straws", drawn, sample);

  const auto& tables = found.conditions.tables;
  EXPECT_EQ(numbers(tables.at("mask")["straw"]), (std::vector<double>{kDead, kHot}));
  EXPECT_EQ(numbers(tables.at("mask")["is_hot"]), (std::vector<double>{0, 1}));
  const auto [scatter, common] = offset_errors(found, sample.hits(), 100);
  EXPECT_LT(scatter, 0.5);
  const Table& curve = tables.at("drift.curve");
  for (std::size_t row = 3; row + 3 < curve.rows(); ++row)
    EXPECT_NEAR(curve["time_ns"].number(row) + common, drift_ns(curve["radius_cm"].number(row)), 1) << row;
  EXPECT_NEAR(quality::median(numbers(tables.at("straw.resolution")["sigma_um"])).value(), 110, 8);
  const Column& turns = tables.at("alignment")["turn_rad"];
  EXPECT_NEAR(turns.number(4) - turns.number(6), 0.003, 0.0002);
  EXPECT_THAT(found.summary, Contains(HasSubstr("a shift of all layers together (2 modes)")));

  const auto figures = sample.quality(found.conditions);
  EXPECT_GT(figures.at("efficiency"), 99);
  EXPECT_LT(figures.at("tx_resolution_mrad"), 1.15 * ideal.at("tx_resolution_mrad"));
  const Table& layers = found.figures["layers"];
  EXPECT_THAT(numbers(layers["efficiency"]), testing::Each(testing::DoubleNear(0.97, 0.012)));
  EXPECT_THAT(numbers(layers["median_after_cm"]), testing::Each(testing::DoubleNear(0, 0.001)));
  EXPECT_GT(std::ranges::max(numbers(layers["median_before_cm"])), 0.02);
}

TEST(CalibrationPhysics, TakesTiltedPlanesTwoRadiiAndParallelWires) {
  const Changes flawed{{"simulate.flaws", 1.0}, {"simulate.drift_times", true}, {"simulate.max_slope", 0.1}};
  for (const Table& drawing :
       {drawing_of({{0, 0, 2, 0.3}, {20, 90, 2, 0.3, 20}, {40, 45}, {60, -45}, {80, 0, 2, 0.5, -25}, {100, 90}}),
        drawing_of({{0, 0}, {15, 0}, {30, 0}})}) {
    const Conditions conditions = stand_conditions(drawing, flawed);
    StrawSample sample("straws", conditions, 3000);
    const Calibration found = calibrated("straws", conditions, sample);
    EXPECT_NEAR(quality::median(numbers(found.conditions.tables.at("straw.resolution")["sigma_um"])).value(), 150, 12);
    EXPECT_GT(StrawSample("straws", conditions, 500, 6).quality(found.conditions).at("efficiency"), 98);
  }
}

TEST(CalibrationPhysics, NamesTheModesThatTwoViewsCannotSee) {
  const Conditions conditions = stand_conditions(drawing_of({{0, 0}, {4, 90}, {20, 0}, {24, 90}, {40, 0}, {44, 90}}));
  StrawSample sample("straws", conditions, 1000);
  const Calibration found = calibrated("straws", conditions, sample);
  EXPECT_THAT(found.summary, Contains(HasSubstr("a shear, which changes the angle")));
  EXPECT_FALSE(found.conditions.tables.contains("drift.curve"));
  EXPECT_THAT(numbers(found.conditions.tables.at("alignment")["turn_rad"]),
              testing::Each(testing::DoubleNear(0, 0.0005)));
}

TEST(CalibrationPhysics, AlignsTheForwardTrackerInItsField) {
  const Conditions drawn = conditions_of(detector_named("ft"), {{"simulate.max_angle_deg", 6.0}});
  Conditions real = drawn;
  real.tables["alignment"] = shifted_double_layers(48);
  StrawSample sample("ft", real, 600);
  const auto ideal = sample.quality(real);
  EXPECT_LT(sample.quality(drawn).at("completeness"), 90);
  sample.to_times([](std::int64_t straw, double radius) { return drift_ns(radius) + delay_ns(straw); });
  const Calibration found = calibrated("ft", drawn, sample);
  EXPECT_THAT(found.summary, Contains(HasSubstr("which would add to every q/p")));
  EXPECT_LT(offset_errors(found, sample.hits(), 12).first, 1.2);
  const auto figures = sample.quality(found.conditions);
  EXPECT_GT(figures.at("efficiency"), ideal.at("efficiency") - 1);
  EXPECT_GT(figures.at("completeness"), 98);
  EXPECT_LT(figures.at("p_resolution"), ideal.at("p_resolution") + 0.2);
}

TEST(CalibrationPhysics, FindsTheTimesOfTheStrawTubeTracker) {
  const Conditions conditions = conditions_of(detector_named("stt"), {{"simulate.pt_min_gev", 0.3}});
  StrawSample events("stt", conditions, 2000);
  EXPECT_REFUSAL(calibrated("stt", conditions, events), "hits with radii leave nothing to find");
  events.to_times([](std::int64_t straw, double radius) { return drift_ns(radius) + delay_ns(straw); });
  const Calibration found = calibrated("stt", conditions, events);
  EXPECT_LT(offset_errors(found, events.hits(), 15).first, 1.2);
  EXPECT_NEAR(found.conditions.settings.number("straw.sigma_cm"), 0.015, 0.0015);

  const Conditions of_stream = conditions_of(
      detector_named("stt"), {{"simulate.pt_min_gev", 0.3}, {"simulate.stream", true}, {"simulate.burst_events", 10}});
  StrawSample stream("stt", of_stream, 2000);
  for (std::size_t row = 0; row < stream.hits().rows(); ++row)
    stream.hits()["time_ns"].values<double>()[row] += delay_ns(stream.hits()["straw"].integer(row)) - 640;
  EXPECT_LT(offset_errors(calibrated("stt", of_stream, stream), stream.hits(), 15).first, 2);
}

class CalibrationFaults : public testing::Test {
 protected:
  template <class Wiring>
  std::string refusal(const Table& drawing, Wiring wiring, int events = 1200) {
    StrawSample sample("straws", stand_conditions(small_stand()), events);
    for (int& straw : sample.hits()["straw"].values<int>()) straw = wiring(straw);
    return refusal_of([&] { calibrated("straws", stand_conditions(drawing), sample); });
  }
};

TEST_F(CalibrationFaults, TooFewTracksAreRefused) {
  EXPECT_THAT(refusal(small_stand(), std::identity(), 100), HasSubstr("too few tracks: these hits give 100"));
}

TEST_F(CalibrationFaults, SwappedCablesAreNamed) {
  const auto swapped = [](int straw) { return straw == 98 || straw == 103 ? 201 - straw : straw; };
  EXPECT_THAT(refusal(small_stand(), swapped), testing::AllOf(HasSubstr("103 fires for 98"), HasSubstr("in layer 3 ")));
  EXPECT_THAT(refusal(
                  small_stand(), [](int straw) { return straw * 7 % 480 + 1; }, 200),
              HasSubstr("of the hits are on tracks"));
}

TEST_F(CalibrationFaults, AWrongDrawingIsNamed) {
  EXPECT_THAT(refusal(drawing_of({{0, 0}, {8, 90}, {16, 35}, {24, -45}, {32, 0}, {40, 90}}), std::identity()),
              testing::AllOf(HasSubstr("the drawing does not fit"), HasSubstr("layer 5 ")));
  EXPECT_THAT(refusal(drawing_of({{0, 0}, {8, 90}, {17, 45}, {24, -45}, {32, 0}, {40, 90}}), std::identity()),
              testing::ContainsRegex("layer 5 seems -(0.9|1.0) cm off in depth"));
}

}  // namespace
}  // namespace hitweave::test
