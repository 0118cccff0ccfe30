// The PandaRoot and Geant4 samples, which are not part of the project.

#include "support/reference.hpp"

#include <fmt/format.h>

#include "detectors/stt/detector.hpp"
#include "detectors/stt/geometry.hpp"
#include "io/reader.hpp"
#include "stt/sample.hpp"

namespace hitweave::test {
namespace {

class SttReference : public Reference {
 protected:
  SttReference() : Reference("stt") {}

  [[nodiscard]] Figures figures_of(const std::string& sample, int tubes, double field) const {
    ok(fmt::format("reco stt {} -o out --strict --set field.bz_t={} --geometry {}", shared(sample), field,
                   shared(fmt::format("stt_geometry_{}.csv.gz", tubes))));
    return ok("evaluate stt out --json --truth " + shared(sample)).figures();
  }
};

TEST_F(SttReference, LowBeamMomentum) {
  const Figures figures = figures_of("pandaroot_1p5gev", 4542, 1);
  EXPECT_GE(figures["efficiency"], 92);
  EXPECT_GE(figures["completeness"], 92);
  EXPECT_LE(figures["ghosts"], 4);
  EXPECT_LE(figures["clones"], 4);
}

TEST_F(SttReference, HighBeamMomentum) {
  const Figures figures = figures_of("pandaroot_15gev", 4576, 2);
  EXPECT_GE(figures["efficiency"], 88);
  EXPECT_GE(figures["completeness"], 88);
  EXPECT_LE(figures["ghosts"], 5);
  EXPECT_LE(figures["clones"], 12);
  EXPECT_LE(figures["pt_resolution"], 4.5);
  EXPECT_NEAR(figures["pt_bias"], 0, 1);
  expect_failure("reco stt " + shared("pandaroot_15gev") + " -o out --set beam.momentum_gev=15", 3,
                 "the other geometry");
}

TEST_F(SttReference, Geant4) {
  const Figures minbias = figures_of("../panda/minbias/stt", 4542, 2);
  EXPECT_GE(minbias["efficiency"], 94);
  EXPECT_LE(minbias["ghosts"], 2.5);
  EXPECT_LE(minbias["clones"], 3);
  EXPECT_GE(minbias["right_charge"], 96);
  EXPECT_NEAR(minbias["pull_inverse_pt"], 1.05, 0.25);
  EXPECT_LT(minbias["pt_tail"], 1);
  const Figures lambda = figures_of("../panda/lambda/stt", 4542, 2);
  EXPECT_GE(lambda["efficiency"], 89.5);
  EXPECT_LE(lambda["ghosts"], 4);
  EXPECT_LE(lambda["clones"], 7);
  EXPECT_GE(lambda["right_charge"], 90);
}

TEST_F(SttReference, NoField) {
  const Figures figures = figures_of("pandaroot_no_field", 4542, 0);
  EXPECT_GE(figures["found"], 30);
  EXPECT_EQ(figures["ghosts"], 0);
}

TEST_F(SttReference, TheBuiltInGeometryIsPandaRoots) {
  const Table own = stt::geometry_table(stt_conditions(), true);
  const Table theirs =
      io::read_table(samples_folder() / "stt/stt_geometry_4542.csv.gz", "", stt::detector().files.at("geometry"));
  ASSERT_EQ(own.rows(), theirs.rows());
  for (const Column& column : own.columns) {
    for (std::size_t row = 0; row < own.rows(); ++row)
      ASSERT_NEAR(column.number(row), theirs[column.name()].number(row), 0.01) << column.name() << " " << row;
  }
}

}  // namespace
}  // namespace hitweave::test
