// Streams and events through the command.

#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;

class SttCommand : public Command {
 protected:
  void SetUp() override { ok("simulate stt -n 400 --set simulate.stream=true -o stream"); }
};

TEST_F(SttCommand, GivesOneResultForAnyBatchOrFormat) {
  EXPECT_THAT(ok("reco stt stream -o whole --strict").err, HasSubstr("in 1 event, 0 flagged"));
  EXPECT_GT(ok("evaluate stt whole --truth stream --json").figures()["efficiency"], 93);
  ok("convert stream -o stream.h5");
  ok("reco stt stream.h5 -o pieces.h5 --batch 1000");
  ok("compare whole pieces.h5");
  EXPECT_THAT(read_bytes(scratch_ / "whole/run.toml"), HasSubstr("\ntrack = \"int64\""));

  ASSERT_EQ(shell("tail -n +2 stream/hits.csv | cut -d, -f1,2 > bare.csv").code, 0);
  EXPECT_THAT(ok("reco stt --set beam.momentum_gev=8.9 bare.csv -o bare").err,
              HasSubstr("taking its columns as straw, time_ns"));
  ok("compare whole bare");
  ASSERT_EQ(shell("cat stream/hits.csv | hitweave reco stt --set beam.momentum_gev=8.9 /dev/stdin -o piped").code, 0);
  ok("compare whole piped");
}

TEST_F(SttCommand, KeepsSeveralStreamsApartAndRefusesAMixture) {
  ok("reco stt stream stream -o both");
  EXPECT_EQ(shell("cut -d, -f1,2 both/events.csv").out, "event,input\n0,0\n0,1\n");
  EXPECT_EQ(shell("grep -c '^0,[01],0,' both/tracks.csv").out, "2\n");
  ok("simulate stt -n 5 -o events");
  expect_failure("reco stt stream events -o out", 2, "is a stream, but events is a table of events");
}

TEST_F(SttCommand, ExplainsStreamsThatAreEmptyUnsortedOrLackTimes) {
  scratch_.write("empty.csv", "straw,time_ns\n");
  EXPECT_THAT(ok("reco stt --set beam.momentum_gev=8.9 empty.csv -o out").err, HasSubstr("0 tracks from 0 hits"));
  ASSERT_EQ(shell("(head -1 stream/hits.csv; tail -n +2 stream/hits.csv | sort -n) > by_straw.csv").code, 0);
  expect_failure("reco stt --set beam.momentum_gev=8.9 by_straw.csv -o out", 2, "Sort the stream by time");
  scratch_.write("timeless.csv", "straw,adc\n1,2\n");
  expect_failure("reco stt --set beam.momentum_gev=8.9 timeless.csv -o out", 2, "no column event, nor time_ns");
}

TEST_F(SttCommand, TimesAStreamInHits) {
  const nlohmann::json report = ok("bench stt stream --backend cpu --json --seconds 0 --batch 50000").json();
  EXPECT_GT(report["hits_per_s"], 0);
  EXPECT_GT(report["stage_ns_per_hit"]["Arcs"], 0);
  EXPECT_EQ(report["batch_hits"], 50000);
  EXPECT_TRUE(report["events_per_s"].is_null());
}

TEST_F(SttCommand, ReadsItsOwnGeometryAndDriftTimesOfEvents) {
  ok("geometry stt -o tubes.csv");
  ok("reco stt stream -o built_in");
  ok("reco stt stream -o from_file --geometry tubes.csv");
  ok("compare built_in from_file");

  ok("simulate stt -n 100 -o events");
  scratch_.write("curve.csv", "time_ns,radius_cm\n0,0\n200,0.5\n");
  ASSERT_EQ(
      shell("awk -F, 'NR == 1 { print \"event,straw,drift_time_ns\"; next } { print $1 \",\" $2 \",\" 400 * $3 }' "
            "events/hits.csv > times.csv")
          .code,
      0);
  ok("reco stt --set beam.momentum_gev=8.9 times.csv -o timed --set drift.curve=curve.csv");
  EXPECT_GT(ok("evaluate stt timed --truth events --json").figures()["completeness"], 92);
}

}  // namespace
}  // namespace hitweave::test
