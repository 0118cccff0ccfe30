// `calibrate` and `reco straws` as commands.

#include "support/command.hpp"

#include <fmt/format.h>

#include "support/reference.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;
using CalibrateCommand = Command;

TEST_F(CalibrateCommand, WritesAFolderThatCanMoveAndReplacesOnlyItsOwn) {
  ok("geometry straws -o drawing.csv");
  ok("simulate straws -n 1000 -o run --geometry drawing.csv --set simulate.flaws=1 --set simulate.drift_times=true");
  expect_failure("reco straws run -o out", 2, "Run `hitweave calibrate straws`");
  expect_failure("calibrate straws run -o cal --events :100", 2, "too few tracks");
  EXPECT_FALSE(exists(scratch_ / "cal"));
  expect_failure("calibrate straws run -o cal.h5", 2, "a folder");
  expect_failure("calibrate straws run -o run --force", 2, "would overwrite the input");
  expect_failure("calibrate tpc run -o cal", 2, "straws, ft and stt");

  std::filesystem::create_directory(scratch_ / "cal");
  scratch_.write("cal/conditions.toml", "# mine");
  expect_failure("calibrate straws run -o cal", 2, "conditions.toml exists");
  EXPECT_THAT(ok("calibrate straws run -o cal --force --threads 1").err,
              testing::ContainsRegex("the common delay is (29[789]|30[012])"));
  const std::string offsets = read_bytes(scratch_ / "cal/drift_offsets.csv");
  ok("calibrate straws run -o cal");
  EXPECT_EQ(read_bytes(scratch_ / "cal/drift_offsets.csv"), offsets);
  expect_failure("calibrate straws run --config cal/conditions.toml -o cal", 2, "would overwrite the input");

  ASSERT_EQ(shell("mv cal moved && cp run/hits.csv bare.csv && rm drawing.csv").code, 0);
  expect_failure("reco straws bare.csv -o out", 2, "the geometry must be stated");
  EXPECT_THAT(ok("reco straws bare.csv --config moved/conditions.toml -o out").err, HasSubstr("0 flagged"));
  EXPECT_GT(ok("evaluate straws out --truth run --json").figures()["efficiency"], 99);
  ok("reco straws bare.csv --config moved -o again");
  ok("compare out again");
  expect_failure("reco straws bare.csv --config moved --set drift.offsets= -o late", 2, "outside the drift time");
  expect_failure("reco straws bare.csv --config moved --set alignment= -o drawn", 3,
                 "`hitweave calibrate straws` finds");
}

TEST_F(CalibrateCommand, ResidualsOfPartsMergeIntoThoseOfTheWhole) {
  ok("simulate panda -n 30 -o run");
  const std::string reco = "reco panda run --tables ft_tracks,ft_residuals,stt_residuals ";
  ok(reco + "-o whole.h5");
  ok(reco + "--events :11 -o a");
  ok(reco + "--events 11: -o b");
  ok("merge a b -o merged");
  ok("compare whole.h5 merged");
}

class CalibrationReference : public Reference {
 protected:
  CalibrationReference() : Reference("panda") {}
};

/// Stations that stand on an arc look like a field to any track.
TEST_F(CalibrationReference, TheElasticPeakTellsHowTheStationsAreBent) {
  std::string table = "layer,shift_cm\n";
  for (int layer = 1; layer <= 48; ++layer)
    table += fmt::format("{},{}\n", layer, layer > 16 && layer <= 32 ? 0.05 : -0.05);
  scratch_.write("arc.csv", table);
  const auto resolution = [&](const std::string& flags) {
    ok(fmt::format("reco ft {} {} -o out", shared("minbias/ft"), flags));
    return ok("evaluate ft out --json --truth " + shared("minbias/ft")).figures()["p_resolution"];
  };
  const std::string drawn = "--set beam.momentum_gev=8.9 --set alignment=arc.csv";
  EXPECT_GT(resolution(drawn), 1);
  EXPECT_THAT(ok(fmt::format("calibrate ft {} {} -o cal", shared("minbias/ft"), drawn)).err,
              HasSubstr("elastic antiprotons"));
  EXPECT_LT(resolution("--config cal/conditions.toml"), 0.52);
}

}  // namespace
}  // namespace hitweave::test
