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
  EXPECT_THAT(ok("merge first later -o merged").err, HasSubstr("no part has the events 5:7 of a"));
}

TEST_F(Merge, AStreamThatWasCutInAPauseIsWholeAgain) {
  ok("simulate stt -n 80 -o stream --set simulate.stream=true");
  ok("reco stt stream -o whole");
  ok("reco stt stream -o early --set stream.to_ns=2200");
  ok("reco stt stream -o late --set stream.from_ns=2200");
  ok("merge late early -o merged");
  ok("compare whole merged");
  expect_failure("merge whole late -o merged", 2, "both have the times");
}

}  // namespace
}  // namespace hitweave::test
