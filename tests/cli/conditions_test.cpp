// A run states its conditions, records them, and judges whether they fit.

#include <fmt/format.h>

#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;

class RunConditions : public Command {
 protected:
  /// Also leaves the hits alone in bare.csv, where they carry nothing.
  void simulate(const std::string& arguments) const {
    ASSERT_EQ(shell("hitweave simulate " + arguments + " -o sample && cp sample/hits.csv bare.csv").code, 0);
  }

  void rewrite(const std::string& awk, const std::string& from, const std::string& to) const {
    ASSERT_EQ(shell(fmt::format("awk -F, -v OFS=, 'NR > 1 {{ {} }} 1' {} > {}", awk, from, to)).code, 0);
  }

  void expect_unhealthy(const std::string& arguments, const std::string& cause) const {
    expect_failure("reco " + arguments + " -o judged", 3, cause);
    EXPECT_THAT(read_bytes(scratch_ / "judged/run.toml"), HasSubstr("verdict = \"unhealthy\"")) << arguments;
  }
};

TEST_F(RunConditions, HaveNoDefaultButComeWithASample) {
  for (const auto& [detector, setting] : {std::pair("ft", "field.dipole_tm=0.5"),
                                          {"stt", "field.bz_t=1"},
                                          {"tpc", "field.bz_t=0.2"},
                                          {"pf", "thresholds=2018"}}) {
    simulate(fmt::format("{} -n 2 --set {}", detector, setting));
    ok(fmt::format("settings {} > defaults.toml", detector));
    for (const char* command :
         {"reco {} bare.csv -o out", "reco {} bare.csv -o out --config defaults.toml", "bench {} bare.csv"})
      expect_failure(fmt::format(fmt::runtime(command), detector), 2, "must be stated");
    ok(fmt::format("reco {} bare.csv -o stated --set {}", detector, setting));
    ok("convert sample/hits.csv -o hits.h5");
    for (const char* input : {"sample", "sample/hits.csv", "hits.h5"}) {
      ok(fmt::format("reco {} {} -o out", detector, input));
      ok("compare stated out");
    }
  }
}

TEST_F(RunConditions, TheBeamSetsTheMagnetsAndTheLaterWordWins) {
  simulate("ft -n 20 --set beam.momentum_gev=1.5");
  const std::string said = ok("reco ft bare.csv -o low --set beam.momentum_gev=1.5").err;
  EXPECT_THAT(said, HasSubstr("field: a dipole of 0.197 T m, for a beam of 1.5 GeV/c"));
  EXPECT_THAT(said, HasSubstr("the run is healthy"));
  EXPECT_THAT(read_bytes(scratch_ / "low/run.toml"), HasSubstr("\ndipole_tm = 0.197\n"));
  const std::string unjudged = "reco ft sample -o out --set health.check=false --config low ";
  EXPECT_THAT(ok(unjudged + "--set beam.momentum_gev=8.9").err, HasSubstr("1.176 T m"));
  EXPECT_THAT(ok(unjudged + "--set field.dipole_tm=0.3").err, HasSubstr("0.3 T m\n"));
  EXPECT_THAT(ok("simulate stt -n 1 -o stt --set beam.momentum_gev=1.5").err, HasSubstr("a solenoid of 1 T"));
  EXPECT_THAT(ok("simulate stt -n 1 -o stt --set beam.momentum_gev=15").err, HasSubstr("a solenoid of 2 T"));
  ok("simulate ft -n 1 -o high");
  expect_failure("reco ft sample high -o out", 2, "do not carry the same field");
}

TEST_F(RunConditions, AMapInOtherUnitsIsRefused) {
  simulate("ft -n 1");
  scratch_.write("kilogauss.csv", "z_cm,by_t\n350,0\n400,6\n550,6\n600,0\n");
  scratch_.write("mm.csv", "z_cm,by_t\n3500,0\n4000,0.6\n5500,0.6\n6000,0\n");
  expect_failure("reco ft sample -o out --set field.map=kilogauss.csv", 2, "kilogauss?");
  expect_failure("reco ft sample -o out --set field.map=mm.csv", 2, "no field between the layers");
}

TEST_F(RunConditions, ATableThatHasChangedIsRefused) {
  simulate("ft -n 5");
  scratch_.write("mask.csv", "straw\n40\n");
  ok("reco ft bare.csv -o first.h5 --mask mask.csv --set field.scale=1.01");
  scratch_.write("mask.csv", "# the same\nTube ID\n40\n");
  ok("reco ft bare.csv -o again --config first.h5");
  ok("compare first.h5 again");
  ok("reco ft bare.csv -o again --config again/run.toml");
  scratch_.write("mask.csv", "straw\n41\n");
  for (const char* config : {"first.h5", "again", "again/run.toml"})
    expect_failure(std::string("reco ft bare.csv -o out --config ") + config, 2, "mask.csv has changed");
  ok("reco ft bare.csv -o out --config first.h5 --mask mask.csv");
}

TEST_F(RunConditions, StraightTracksInAFieldAreUnhealthy) {
  for (const auto& [sample, field] :
       {std::pair("ft -n 60 --set field.dipole_tm=0", "ft bare.csv --set field.dipole_tm=1.176"),
        {"stt -n 60 --set field.bz_t=0 --set simulate.pt_min_gev=1", "stt bare.csv --set field.bz_t=2"},
        {"tpc -n 2 --set field.bz_t=0", "tpc bare.csv --set field.bz_t=0.5"}}) {
    simulate(sample);
    expect_unhealthy(field, "are straight");
    ok(fmt::format("reco {} sample -o out", std::string(sample, 3)));
  }
  simulate("ft -n 60 --set simulate.p_min_gev=100 --set simulate.p_max_gev=200");
  ok("reco ft sample -o out");
}

TEST_F(RunConditions, AnUnhealthyRunNamesItsLikelyCauses) {
  simulate("ft -n 60 --set simulate.drift_times=true");
  rewrite("$3 += 10", "bare.csv", "late.csv");
  expect_unhealthy("ft late.csv --set field.scale=1", "wrong t0");
  simulate("ft -n 60");
  rewrite("$3 /= 100", "bare.csv", "metres.csv");
  expect_unhealthy("ft metres.csv --set field.scale=1", "another unit");
  expect_unhealthy("ft sample --set field.scale=0", "a wrong field");
  ok("geometry ft --channels -o straws.csv");
  ASSERT_EQ(shell(R"(awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; ++i) at[$i] = i }
                       NR > 1 { $at["x_cm"] += 0.04 * sin(7 * $at["layer_id"]) } 1' straws.csv > moved.csv)")
                .code,
            0);
  expect_unhealthy("ft sample --geometry moved.csv", "alignment");
  simulate("stt -n 60");
  expect_unhealthy("ft bare.csv --set field.scale=1", "another detector's hits");
  rewrite("$2 = $2 * 7 % 4542 + 1", "bare.csv", "renumbered.csv");
  expect_unhealthy("stt renumbered.csv --set field.bz_t=2", "4,576");
}

TEST_F(RunConditions, NoiseIsUnhealthyUnlessItIsLittleOrMeant) {
  simulate("ft -n 40 --set simulate.particles=0 --set simulate.noise=0.005");
  expect_unhealthy("ft sample", "only 0 % of");
  expect_unhealthy("ft sample --batch 1", "only 0 % of");
  EXPECT_THAT(ok("reco ft sample -o out --events :2").err, HasSubstr("not judged"));
  ok("reco ft sample -o out --set health.check=false");
}

TEST_F(RunConditions, WhatWasSetAsideOrGivenUpDoesNotCount) {
  for (const auto& [detector, straws] : {std::pair("ft", 12224), {"stt", 4542}}) {
    simulate(fmt::format("{} -n 20", detector));
    ASSERT_EQ(
        shell(fmt::format("cut -d, -f1-3 bare.csv > flash.csv; seq {} | sed 's/.*/99,&,0.2/' >> flash.csv", straws))
            .code,
        0);
    EXPECT_THAT(ok(fmt::format("reco {} flash.csv -o out --set beam.momentum_gev=8.9", detector)).err,
                HasSubstr("the run is healthy"));
  }
  simulate("stt -n 30 --set simulate.stream=true");
  ASSERT_EQ(
      shell("cut -d, -f1-2 bare.csv > flash.csv; seq 4542 | awk '{ print $1 \",\" 9000 + $1 / 40 }' >> flash.csv").code,
      0);
  EXPECT_THAT(ok("reco stt flash.csv -o out --set field.bz_t=2").err, HasSubstr("the run is healthy"));
}

}  // namespace
}  // namespace hitweave::test
