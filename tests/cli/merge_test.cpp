#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;

class Merge : public Command {
 protected:
  void SetUp() override { ok("simulate ft -n 12 -o a"); }
};

TEST_F(Merge, RangesInAnyOrderAndFormatGiveTheWholeResult) {
  ok("reco ft a -o whole");
  ok("reco ft a -o first --events :5");
  ok("reco ft a -o second.h5 --events 5:20");
  ok("reco ft a -o empty --events 20:");
  EXPECT_THAT(ok("merge empty second.h5 first -o merged").err, HasSubstr("merged 12 events"));
  for (const std::string table : {"events", "tracks", "track_hits"})
    EXPECT_EQ(read_bytes(scratch_ / ("merged/" + table + ".csv")), read_bytes(scratch_ / ("whole/" + table + ".csv")));
}

TEST_F(Merge, PartsOfSeveralFilesAreKeyedByInputAndCanBeMergedAgain) {
  ok("simulate ft -n 4 -o b --seed 2");
  ok("simulate ft -n 3 -o c --seed 3");
  ok("reco ft a b c -o whole");
  ok("reco ft a -o a1 --events :5");
  ok("reco ft a -o a2 --events 5:");
  ok("reco ft b -o b1");
  ok("reco ft c -o c1");
  ok("merge b1 c1 -o bc.h5");
  ok("merge a2 bc.h5 a1 -o merged");
  ok("compare whole merged");
}

TEST_F(Merge, NothingIsDoubledOrMixedAndGapsAreNamed) {
  ok("reco ft a -o first --events :5");
  ok("reco ft a -o overlapping --events 4:");
  ok("reco ft a -o later --events 7:");
  ok("reco ft a -o other --events 5: --set field.scale=-1");
  expect_failure("merge first overlapping -o merged", 2, "both have the events of a from 4 on");
  expect_failure("merge first other -o merged", 2, "differ in field.scale");
  expect_failure("merge first a -o merged", 2, "a is no result");
  expect_failure("merge first later -o first", 2, "would overwrite the input");
  expect_failure("merge first later -o merged", 2, "no part has the events 5:7 of a");
  EXPECT_THAT(ok("merge first later -o merged --allow-gaps").err, HasSubstr("no part has the events 5:7 of a"));
  EXPECT_THAT(read_bytes(scratch_ / "merged/run.toml"), HasSubstr("missing = [ \"the events 5:7 of a\" ]"));
  expect_failure("merge merged -o again", 2, "no part has the events 5:7 of a");
}

TEST_F(Merge, AMissingFirstOrLastPartIsNoticed) {
  ok("reco ft a -o first --events :4");
  ok("reco ft a -o second --events 4:8");
  ok("reco ft a -o third --events 8:12");
  expect_failure("merge first second -o merged", 2, "no part has the events 8: of a");
  expect_failure("merge second third -o merged", 2, "no part has the events 0:4 of a");
  ok("merge first second -o most --allow-gaps");
  expect_failure("merge most -o merged", 2, "no part has the events 8: of a");
  ok("merge most third -o merged");
  ok("reco ft a -o whole");
  ok("compare whole merged");
}

TEST_F(Merge, AnInputIsKnownByItsContent) {
  ASSERT_EQ(shell("cp -r a copy").code, 0);
  ok("reco ft a -o whole");
  ok("reco ft ./a/hits.csv -o again");
  ok("reco ft copy -o late --events 5:");
  expect_failure("merge whole again -o merged", 2, "is the same input");
  ok("reco ft a -o early --events :5");
  ok("merge early late -o merged");
  ok("compare whole merged");
}

TEST_F(Merge, ATableIsKnownByItsContent) {
  ok("geometry ft -o layers.csv");
  ok("reco ft a -o first --events :5 --geometry layers.csv");
  ok("convert layers.csv -o copy.h5");
  ok("reco ft a -o second --events 5: --geometry copy.h5");
  ok("merge first second -o merged");
  ASSERT_EQ(shell("sed -i '$d' layers.csv").code, 0);
  ok("reco ft a -o second --events 5: --geometry layers.csv");
  expect_failure("merge first second -o merged", 2, "differ in geometry");
}

TEST_F(Merge, ATruncatedPartIsRefused) {
  ok("reco ft a -o whole");
  for (const char* cut :
       {"sed -i '$d' part/track_hits.csv", "sed -i '$d' part/events.csv", "truncate -s -2 part/track_hits.csv",
        "sed -i '$d' part/tracks.csv; sed -i '/^.rows/,/^$/d' part/run.toml"}) {
    ASSERT_EQ(shell(std::string("rm -rf part; cp -r whole part; ") + cut).code, 0);
    expect_failure("merge part -o merged", 2, "part is truncated");
  }
  EXPECT_FALSE(exists(scratch_ / "merged"));
}

TEST_F(Merge, TheWholeIsJudgedAndNotItsParts) {
  ASSERT_EQ(shell("awk -F, -v OFS=, 'NR > 1 && $1 < 2 { $3 = 9 } 1' a/hits.csv > spoilt.csv").code, 0);
  const std::string reco = "reco ft spoilt.csv --set beam.momentum_gev=8.9 -o ";
  ok(reco + "whole");
  expect_failure(reco + "bad --events :2", 3, "not a number or out of range");
  ok(reco + "good --events 2:");
  ok("merge bad good -o merged");
  EXPECT_EQ(shell("sed -n '/^.health/,/^.rows/p' merged/run.toml").out,
            shell("sed -n '/^.health/,/^.rows/p' whole/run.toml").out);
  EXPECT_THAT(read_bytes(scratch_ / "merged/run.toml"), HasSubstr("verdict = \"healthy\""));
}

TEST_F(Merge, AStreamThatWasCutInAPauseIsWholeAgain) {
  ok("simulate stt -n 80 -o stream --set simulate.stream=true");
  ok("reco stt stream -o whole");
  ok("reco stt stream -o early --set stream.to_ns=2200");
  ok("reco stt stream -o late --set stream.from_ns=2200");
  ok("merge late early -o merged");
  ok("compare whole merged");
  expect_failure("merge whole late -o merged", 2, "both have the times");
  expect_failure("merge early -o merged", 2, "no part has the times 2200: of stream");
}

}  // namespace
}  // namespace hitweave::test
