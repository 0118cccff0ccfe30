#include "support/command.hpp"

#include <fmt/format.h>

#include "io/reader.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Command, SimulatesReconstructsAndEvaluates) {
  ok("simulate ft -n 250 --seed 3 -o sample");
  ok("simulate ft -n 250 --seed 3 --threads 1 -o again.h5");
  ok("compare sample again.h5");
  EXPECT_THAT(ok("reco ft sample/hits.csv -o out").err, HasSubstr("using "));
  EXPECT_GT(ok("evaluate ft out --truth sample --json").figures()["efficiency"], 98);
  EXPECT_THAT(read_bytes(scratch_ / "out/tracks.csv"), testing::StartsWith("event,track,charge,p_gev,"));
  EXPECT_THAT(read_bytes(scratch_ / "out/run.toml"), HasSubstr("format_version = 1"));
  ok("reco ft again.h5 -o out.h5 --batch 7 --threads 1 --isa scalar");
  ok("compare out out.h5");
}

TEST_F(Command, ConvertsWithoutLoss) {
  ok("simulate ft -n 20 -o sample --gzip");
  ok("reco ft sample -o out");
  ok("convert out -o out.h5");
  ok("convert out.h5 -o back");
  for (const std::string file : {"/tracks.csv", "/track_hits.csv", "/events.csv"}) {
    EXPECT_EQ(read_bytes(scratch_ / ("back" + file)), read_bytes(scratch_ / ("out" + file)));
  }
  EXPECT_EQ(shell("diff out/run.toml back/run.toml | grep '^[<>]'").out,
            "< written_by = \"reco\"\n> written_by = \"convert\"\n");
  ok("convert sample/hits.csv.gz -o other_name.h5");
  ok("reco ft other_name.h5 -o converted");
  ok("compare out converted");
}

TEST_F(Command, CompareNamesTheFirstDifference) {
  ok("simulate ft -n 20 -o sample");
  ok("reco ft sample -o a");
  ok("reco ft sample -o b --set material.mass_gev=0.15");
  ok("reco ft sample -o c --events :10");
  expect_failure("compare a b", 1, "column residual_cm");
  expect_failure("compare a c", 1, "the second ends after 10 rows");
  expect_failure("compare a sample", 1, "the tables differ");
  expect_failure("compare a nowhere", 2, "nowhere");
}

TEST_F(Command, SettingsAndGeometryRoundTrip) {
  ok("simulate ft -n 20 -o sample");
  ok("reco ft sample -o plain --set field.scale=1.01");
  ok("settings ft --set field.scale=1.01 > my.toml");
  ok("geometry ft -o layers.csv");
  ok("geometry ft --channels -o straws.h5");
  for (const std::string flags :
       {"--config my.toml --geometry layers.csv", "--config plain/run.toml --geometry straws.h5"}) {
    ok("reco ft sample -o other " + flags);
    ok("compare plain other");
  }
  EXPECT_EQ(io::read_table(scratch_ / "straws.h5", "", {}).rows(), 12224);
}

TEST_F(Command, JoinsInputsAndRanges) {
  ok("simulate ft -n 5 -o sample --set simulate.noise=0.01");
  ok("reco ft sample sample -o out --events 3:7");
  const Table events = io::read_table(scratch_ / "out", "events", {});
  EXPECT_THAT(numbers(events["event"]), ElementsAre(3, 4, 0, 1));
  EXPECT_THAT(numbers(events["input"]), ElementsAre(0, 0, 1, 1));
}

TEST_F(Command, AHeaderAloneGivesEmptyTables) {
  scratch_.write("hits.csv", "event,straw,radius_cm\n");
  ok("reco ft hits.csv --set field.scale=1 -o out");
  ok("reco ft hits.csv --set field.scale=1 -o out.h5");
  ok("compare out out.h5");
  EXPECT_EQ(read_bytes(scratch_ / "out/track_hits.csv"), "event,track,hit,residual_cm\n");
}

TEST_F(Command, CountsFlaggedEventsAndStrictFailsOnThem) {
  scratch_.write("hits.csv", "event,straw,radius_cm\n0,1,0.1\n4,0,0.1\n4,2,0.1\n");
  scratch_.write("mask.txt", "# dead\n2\n");
  const std::string said = ok("reco ft hits.csv --set field.scale=1 -o out --mask mask.txt").err;
  EXPECT_THAT(said, HasSubstr("1 hit in a straw that the geometry lacks, the first in event 4"));
  EXPECT_THAT(said, HasSubstr("1 hit in a masked straw"));
  expect_failure("reco ft hits.csv --set field.scale=1 -o out --strict", 1, "1 flagged");
}

TEST_F(Command, BadInputExitsWith2AndLeavesNothing) {
  const auto rows = [](const std::string& straw, const std::string& radius) {
    std::string text = "event,straw,radius_cm\n";
    for (int i = 10; i < 40; ++i) text += fmt::format("0,{}{},{}\n", straw, i, radius);
    return text;
  };
  scratch_.write("foreign.csv", rows("900", "0.1"));
  scratch_.write("mm.csv", rows("", "2.5"));
  scratch_.write("word.csv", rows("", "0.1") + "1,2,x\n");
  expect_failure("reco ft foreign.csv --set field.scale=1 -o out", 2, "right geometry");
  expect_failure("reco ft mm.csv --set field.scale=1 -o out", 2, "radius_mm");
  expect_failure("reco ft word.csv --set field.scale=1 -o out.h5 --batch 1", 2, "word.csv, line 32");
  expect_failure("reco ft absent.csv -o out", 2, "absent.csv");
  expect_failure("reco ft mm.csv -o out --set field.dipol=1", 2, "nearest is field.dipole_tm");
  expect_failure("reco ft mm.csv -o out --backend tpu", 2, "unknown back end");
  expect_failure("reco ft mm.csv -o out --events 5", 2, "--events");
  expect_failure("reco rich mm.csv -o out", 2, "unknown detector");
  expect_failure("reco ft mm.csv", 2, "--output");
  EXPECT_THAT(scratch_.names(), ElementsAre("foreign.csv", "mm.csv", "word.csv"));
}

TEST_F(Command, BenchReportsItsFigures) {
  ok("simulate ft -n 20 -o sample");
  const std::string bench = "bench ft sample --backend cpu --seconds 0 --json --batch 100";
  const nlohmann::json report = ok(bench).json();
  EXPECT_EQ(report["batch_events"], 100);
  EXPECT_NEAR(report["hits_per_s"].get<double>() / report["events_per_s"].get<double>(),
              report["hits_per_event"].get<double>(), 0.01);
  for (const char* stage : {"LineZOX", "Duplicates", "Rewrite", "LineZOY", "Circle", "Match", "Fit"}) {
    EXPECT_TRUE(report["stage_ns_per_event"].contains(stage)) << stage;
  }
  for (const char* key : {"device_events_per_s", "latency_ms", "peak_memory_bytes", "hardware"})
    EXPECT_TRUE(report.contains(key)) << key;
  EXPECT_EQ(ok(bench + " --scan batch").json()["points"].size(), 3);
  EXPECT_EQ(ok(bench + " --scan threads").json()["points"][0]["speedup"], 1);
}

TEST_F(Command, DevicesSaysWhyABackEndCannotRun) {
  ok("simulate ft -n 1 -o sample");
  for (const nlohmann::json& device : ok("devices --json").json()) {
    if (device["usable"] || device["backend"] == "cpu") continue;
    expect_failure("reco ft sample -o out --backend " + device["backend"].get<std::string>(), 1, device["problem"]);
  }
}

TEST_F(Command, TheStudyFillsInAPage) {
  scratch_.write(
      "page.md",
      "above\n<!-- begin of what bench/study.py writes -->\nold\n<!-- end of what bench/study.py writes -->\nbelow\n");
  ok("simulate ft -n 5 -o small");
  // Small batches and two light detectors, one of them simulated, keep this quick in a sanitised build too.
  scratch_.write("quick", "#!/bin/bash\n[[ $1 == bench ]] && set -- \"$@\" --batch 10\nexec hitweave \"$@\"\n");
  const Outcome study = shell("chmod +x quick; python3 '" + (source_folder() / "bench/study.py").string() +
                              "' --program ./quick --only ft --only stt --sample ft=small --seconds 0 --docs page.md");
  ASSERT_EQ(study.code, 0) << study.err;
  const std::string page = read_bytes(scratch_ / "page.md");
  EXPECT_THAT(page, testing::ContainsRegex("^above.*cpu, scalar, one thread.* yes .*Speedup.*below"));
  EXPECT_THAT(page, testing::Not(HasSubstr("old")));
}

TEST_F(Command, TheShippedSampleMeetsItsFigures) {
  const std::string sample = "'" + (source_folder() / "examples/ft_minbias").string() + "'";
  ok("reco ft " + sample + " -o out");
  const Figures figures = ok("evaluate ft out --json --truth " + sample).figures();
  EXPECT_GE(figures["efficiency"], 98);
  EXPECT_LE(figures["ghosts"], 2.5);
  EXPECT_LE(figures["p_resolution"], 0.6);
}

}  // namespace
}  // namespace hitweave::test
