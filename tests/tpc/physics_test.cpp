#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "support/devices.hpp"
#include "support/tables.hpp"
#include "tpc/sample.hpp"

namespace hitweave::test {
namespace {

using namespace std::string_literals;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

using TpcTracks = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(TpcTracks);

TEST_P(TpcTracks, AHelixGivesItsParametersInEitherField) {
  for (const double field : {-0.5, 0.2}) {
    const Conditions conditions = tpc_conditions({{"field.bz_t", field}});
    const TpcEvent event = perfect_hits({pion(2, 50, 0.5), pion(-1.5, 250, -0.8)}, conditions);
    const Tables result = run_tpc({event}, conditions, options());
    const Table& tracks = result["tracks"];
    EXPECT_THAT(numbers(tracks["charge"]), ElementsAre(1, -1));
    EXPECT_THAT(numbers(tracks["pt_gev"]), ElementsAre(DoubleNear(2, 0.002), DoubleNear(1.5, 0.002)));
    EXPECT_THAT(numbers(tracks["tan_lambda"]), ElementsAre(DoubleNear(0.5, 1e-4), DoubleNear(-0.8, 1e-4)));
    EXPECT_THAT(numbers(tracks["sector"]), ElementsAre(2, 30));
    EXPECT_THAT(numbers(tracks["ndf"]), Each(2 * 159 - 5));
    EXPECT_NEAR(tracks["x_cm"].number(0), event[0].x, 0.002);
    EXPECT_NEAR(tracks["y_cm"].number(0), event[0].y, 0.002);
    EXPECT_NEAR(tracks["z_cm"].number(0), event[0].z, 0.002);
    EXPECT_NEAR(tracks["sin_phi"].number(0), 2 * event[0].y / std::hypot(event[0].x, event[0].y), 1e-3);
    EXPECT_TRUE(std::ranges::is_sorted(numbers(result["track_hits"]["hit"])));
    EXPECT_THAT(numbers(result["track_hits"]["residual_y_cm"]), Each(DoubleNear(0, 0.003)));
  }
}

TEST_P(TpcTracks, WithoutAFieldTracksAlongTheAxesAreStraight) {
  const Conditions conditions = tpc_conditions({{"field.bz_t", 0.0}, {"layout", "run3"s}});
  const TpcEvent event = perfect_hits({pion(1, 90, 0, 10), pion(1, 10, 0, -10)}, conditions);
  const Tables result = run_tpc({event}, conditions, options());
  EXPECT_THAT(numbers(result["tracks"]["n_hits"]), ElementsAre(152, 152));
  for (const char* name : {"charge", "pt_gev", "q_over_pt_per_gev"})
    EXPECT_THAT(numbers(result["tracks"][name]), Each(0));
  EXPECT_TRUE(all_finite(result));
}

TEST_P(TpcTracks, SegmentsMergeAcrossSectorsAtAnyAzimuth) {
  const TpcEvent event = perfect_hits({pion(0.5, -13, 0.3), pion(0.5, 167, 0.3), pion(-0.5, 193, -0.3)});
  const Tables result = run_tpc({event}, tpc_conditions(), options());
  EXPECT_THAT(numbers(result["tracks"]["n_segments"]), ElementsAre(2, 2, 2));
  EXPECT_EQ(result["track_hits"].rows(), event.size());
  EXPECT_EQ(run_tpc({event}, tpc_conditions({{"merge.max_chi2", 0.0}}), options())["tracks"].rows(), 6);
}

TEST_P(TpcTracks, SegmentsMergeAcrossTheElectrodeEvenInPileUp) {
  for (const float drift : {0.0F, 40.0F}) {
    TpcEvent event = perfect_hits({pion(3, 30, -0.2, 30)});
    for (TpcHit& hit : event) hit.z += hit.sector < 18 ? drift : -drift;
    const Tables result = run_tpc({event}, tpc_conditions(), options());
    EXPECT_THAT(numbers(result["tracks"]["n_hits"]), ElementsAre(159));
    EXPECT_THAT(numbers(result["tracks"]["tan_lambda"]), ElementsAre(DoubleNear(-0.2, 1e-3)));
  }
}

TEST_P(TpcTracks, BothLegsOfALooperAreOneTrack) {
  const TpcEvent event = perfect_hits({pion(-0.15, 40, 0.2)});
  const Tables result = run_tpc({event}, tpc_conditions(), options());
  EXPECT_THAT(numbers(result["tracks"]["charge"]), ElementsAre(-1));
  EXPECT_NEAR(result["tracks"]["pt_gev"].number(0), 0.15, 0.002);
  EXPECT_GT(result["track_hits"].rows(), 0.7 * static_cast<double>(event.size()));
}

TEST_P(TpcTracks, AnOutlierIsDroppedAndASmallShiftIsItsResidual) {
  TpcEvent event = perfect_hits({pion(3, 30, 0.2)});
  event[40].y += 0.42F;
  event[90].y += 0.1F;
  event[90].z -= 0.2F;
  const Tables result = run_tpc({event}, tpc_conditions({{"fit.max_hit_chi2", 9.0}}), options());
  const Table& hits = result["track_hits"];
  ASSERT_EQ(hits.rows(), 158);
  EXPECT_EQ(hits["hit"].integer(40), 41);
  EXPECT_NEAR(hits["residual_y_cm"].number(89), 0.1, 0.01);
  EXPECT_NEAR(hits["residual_z_cm"].number(89), -0.2, 0.01);
}

TEST(TpcPhysics, HeavyIonCollisionsMeetTheirFigures) {
  const auto figures = tpc_figures(1, {{"simulate.collision", "central"s}, {"simulate.scale", 0.25}});
  EXPECT_GT(figures.at("particles"), 1500);
  EXPECT_GT(figures.at("efficiency"), 99);
  EXPECT_GT(figures.at("secondary_efficiency"), 98);
  EXPECT_LT(figures.at("fakes"), 1);
  EXPECT_LT(figures.at("clones"), 2);
  EXPECT_LT(figures.at("pt_resolution"), 1);
  EXPECT_NEAR(figures.at("pt_bias"), 0, 0.1);
  for (const char* name : {"y", "z", "sin_phi", "tan_lambda", "q_over_pt"})
    EXPECT_NEAR(figures.at("pull_"s + name), 1.03, 0.12) << name;
}

TEST(TpcPhysics, OtherFieldsAndLayoutsWorkAlike) {
  for (const double field : {0.5, 0.2, 0.0}) {
    const auto figures = tpc_figures(10, {{"field.bz_t", field}, {"layout", "run3"s}});
    EXPECT_GT(figures.at("efficiency"), 98) << field;
    EXPECT_LT(figures.at("clones"), 4) << field;
  }
}

}  // namespace
}  // namespace hitweave::test
