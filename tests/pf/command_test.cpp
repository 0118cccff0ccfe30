#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;
using PfCommand = Command;

TEST_F(PfCommand, EvaluatesWithTheSettingsOfTheRun) {
  ok("simulate pf -n 3 --set simulate.particles=100 -o sample");
  scratch_.write("old.toml", "thresholds = 2018\nmerge_depths = true\n");
  ok("reco pf sample/hits.csv -o out --config old.toml --strict");
  const Figures figures = ok("evaluate pf out --truth sample --json").figures();
  EXPECT_GT(figures["clusters"], 100);
  EXPECT_EQ(figures["agree"], figures["clusters"]);
  EXPECT_EQ(figures["other_fractions"], 0);

  const Figures other = ok("evaluate pf out --truth sample --json --set merge_depths=false").figures();
  for (const char* fault : {"missing", "energy_off_by_1_percent", "other_fractions"})
    EXPECT_GT(other[fault], 0) << fault;
}

TEST_F(PfCommand, ReadsItsOwnGeometryAndRechitsWithoutTimes) {
  scratch_.write("hits.csv", "Event;DetId;Energy [MeV]\n7;1125123073;2500,0\n7;1125123074;500\n");
  ok("geometry pf -o cells.csv");
  ok("reco pf --set thresholds=2023 hits.csv -o out");
  ok("reco pf --set thresholds=2023 hits.csv -o out.h5 --geometry cells.csv");
  ok("compare out out.h5");
  EXPECT_EQ(read_bytes(scratch_ / "out/fractions.csv"),
            "event,seed_detid,detid,fraction\n7,1125123073,1125123073,1\n7,1125123073,1125123074,1\n");
  EXPECT_EQ(shell("cut -d, -f3,10 out/clusters.csv").out, "energy_gev,time_ns\n3,-999\n");
  EXPECT_EQ(ok("evaluate pf out.h5 --truth hits.csv --json").figures()["agree"], 1);
  EXPECT_GT(ok("bench pf hits.csv --set thresholds=2023 --backend cpu --json --seconds 0 --batch 10")
                .json()["stage_ns_per_event"]["WriteFractions"],
            0);
}

TEST_F(PfCommand, SuspectsTheGeometryWhenMostCellsAreUnknown) {
  ok("simulate pf -n 1 -o sample");
  scratch_.write("one_cell.csv", "detid,x,y,z\n1125123073,180,8,-8\n");
  expect_failure("reco pf sample -o out --geometry one_cell.csv", 2, "is this the right geometry");
  scratch_.write("empty.csv", "event,detid,energy_gev\n");
  EXPECT_THAT(ok("reco pf --set thresholds=2023 empty.csv -o out").err, HasSubstr("0 clusters from 0 hits"));
  EXPECT_EQ(read_bytes(scratch_ / "out/fractions.csv"), "event,seed_detid,detid,fraction\n");
}

}  // namespace
}  // namespace hitweave::test
