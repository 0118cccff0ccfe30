#include <cmath>

#include "detectors/registry.hpp"
#include "io/event_reader.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;

io::EventBatch read_hits(const Path& path, io::EventRange range = {}) {
  io::EventBatch batch;
  io::EventReader(io::open_table_as_one_of(path, "hits", io::forms_of(detector_named("ft").event_forms(), {})), path,
                  {1000, range})
      .read(batch, 100, 100000, nullptr);
  return batch;
}

std::string as_utf16(const std::string& ascii) {
  std::string wide = "\xFF\xFE";
  for (const char letter : ascii) wide += {letter, '\0'};
  return wide;
}

TEST(Csv, ReadsFilesAsPeopleSaveThem) {
  const std::string plain = "event,straw,radius_cm\n7,12,0.25\n7,1300,0.5\n3,14,0.125\n";
  const std::vector<std::string> forms{
      plain,
      "\xEF\xBB\xBF" + plain,
      as_utf16(plain),
      "event,straw,radius_cm\r\n7,12,0.25\r\n\r\n7,1300,0.5\r\n,,\r\n3,14,0.125",
      "event,straw,radius_cm\r7,12,0.25\r7,1300,0.5\r3,14,0.125\r",
      "RADIUS_CM,note,Straw,Event\n0.25,\"a,\"\"b\"\"\nc\",12,7\n0.5,,1300,7\n0.125,x,14,3\n",
      "event;straw;radius_cm\n7;12;0,25\n7;1300;0,5\n3;14;0,125\n",
      "event\tstraw\tradius_cm\n7\t12\t0.25\n7\t1300\t0.5\n3\t14\t0.125\n",
      "  event  straw radius_cm\n0  7    12   0.25\n1  7  1300   0.5\n2  3    14   0.125\n",
      "\"event\",\"straw\",\"radius_cm\"\n\"7\",\"12\",\"0.25\"\n\"7\",\"1300\",\"0.5\"\n\"3\",\"14\",\"0.125\"\n",
      "Run 12, 2024\n# has event straw radius_cm in it\n\n" + plain + "# the end\n",
      "# straw,event,radius_cm\n" + plain,
      "Columns event straw radius_cm of the run\n" + plain,
      ",event,straw,radius_cm\n0,7,12,0.25\n1,7,1300,0.5\n2,3,14,0.125\n",
      "# event,straw,radius_cm\n7.0e+00 1.2e+01 2.5e-01\n7.0e+00 1.3e+03 5.0e-01\n3.0e+00 1.4e+01 1.25e-01\n",
      "7,12,0.25,1\n7,1300,0.5,1\n3,14,0.125,2\n",
      "event,fTubeID,fIsochrone\n7,12,0.25\n7,1300,0.5\n3,14,0.125\n",
      "event, tube_id, Radius [mm]\n7, 12, 2.5\n7, 1300, 5\n3, 14, +1.25\n",
      "event,straw,radius_cm\n7,12,0.25\n7,1300,0.5\nevent,straw,radius_cm\n3,14,0.125\n",
  };
  const Scratch scratch;
  for (const std::string& form : forms) {
    for (const char* name : {"hits.csv", "hits.csv.gz"}) {
      SCOPED_TRACE(form);
      const io::EventBatch batch = read_hits(scratch.write(name, form));
      EXPECT_THAT(numbers(batch.numbers), ElementsAre(7, 3));
      EXPECT_THAT(batch.offsets, ElementsAre(0, 2, 3));
      EXPECT_THAT(numbers(batch.hits["straw"]), ElementsAre(12, 1300, 14));
      EXPECT_THAT(numbers(batch.hits["radius_cm"]), ElementsAre(0.25, 0.5, 0.125));
    }
  }
}

TEST(Csv, FindsTheHeaderThoughEveryColumnIsOptional) {
  const Schema mask{{.name = "detid", .type = Type::int32, .need = ColumnSpec::Need::optional},
                    {.name = "depth", .type = Type::int32, .need = ColumnSpec::Need::optional}};
  const Scratch scratch;
  for (const char* form : {"detid,note\n5,hot\n6,dead\n", "Dead cells\n\ndetid\n5\n6\n", "sep=,\ndetid\n5\n6\n",
                           "depth,detid\n1,5\n1,6\n", "depth detid\n1 5\n1 6\n", "# dead at any depth\n5\n6\n"}) {
    EXPECT_THAT(numbers(io::read_table(scratch.write("mask.csv", form), "", mask)["detid"]), ElementsAre(5, 6)) << form;
  }
  EXPECT_REFUSAL(io::read_table(scratch.write("mask.csv", "detid,depth\n5,\n"), "", mask), "line 2: depth is \"\"");
}

TEST(Csv, NamesTheLineAndTheCause) {
  const Scratch scratch;
  const std::string start = "event,straw,radius_cm\n0,1,0.1\n";
  const auto read = [&](const std::string& text) { return read_hits(scratch.write("hits.csv", text)); };
  EXPECT_REFUSAL(read(start + "0,2,wide\n"), "hits.csv, line 3: radius_cm is \"wide\", which is not a number");
  EXPECT_REFUSAL(read("event,straw,radius_cm\n-,-,cm\n0,1,0.1\n"), "line 2: event is \"-\"");
  EXPECT_REFUSAL(read(start + "0,2.5,0.1\n"), "line 3: straw");
  EXPECT_REFUSAL(read(start + "0,2\n"), "line 3: the row has 2 fields");
  EXPECT_REFUSAL(read(start + "0,2,0,1\n"), "line 3: the row has 4 fields");
  EXPECT_REFUSAL(read(start + "0,2,\"0.1\n"), "line 3: a quote is never closed");
  EXPECT_REFUSAL(read(start + "#REF!,2,0.1\n"), "line 3: event");
  EXPECT_REFUSAL(read(start + ",2,0.1\n"), "line 3: event");
  EXPECT_REFUSAL(read(start + "99999999999999999999,2,0.1\n"), "line 3: event");
  EXPECT_REFUSAL(read(start + "1,2,0.1\n0,3,0.1\n"), "line 4: event 0 has rows here and further up");
  EXPECT_REFUSAL(read("event;straw;radius_cm\n0;1.000;0,25\n"), "line 2: straw is \"1.000\", which is ambiguous");
  EXPECT_REFUSAL(read("event,wire,radius_cm\n0,1,0.1\n"), "no column straw; the columns are \"event\", \"wire\"");
  EXPECT_REFUSAL(read("# event wire radius_cm\n0 1 0.1\n"), "no column straw");
  EXPECT_REFUSAL(read("event,straw,straw,radius_cm\n0,1,2,0.1\n"), "both look like straw");
  EXPECT_REFUSAL(read(""), "is empty");
  EXPECT_REFUSAL(read(std::string("ab\0cd", 5)), "not a text file");
  EXPECT_REFUSAL(read(std::string(3 << 20, '1')), "longer than");
  EXPECT_REFUSAL(read_hits(scratch / "absent.csv"), "No such file");
}

TEST(Csv, LeavesBadHitsForTheDetectorToSetAside) {
  const Scratch scratch;
  const io::EventBatch batch =
      read_hits(scratch.write("hits.csv", "event,straw,radius_cm\n0,4294967297,\n0,NaN,1e99\n"));
  EXPECT_THAT(numbers(batch.hits["straw"]), ElementsAre(-1, -1));
  EXPECT_TRUE(std::isnan(batch.hits["radius_cm"].number(0)));
  EXPECT_TRUE(std::isinf(batch.hits["radius_cm"].number(1)));
}

TEST(Csv, RefusesBrokenGzip) {
  const Scratch scratch;
  std::string text = "event,straw,radius_cm\n";
  for (int straw = 0; straw < 900; ++straw) text += "0," + std::to_string(straw) + ",0.1\n";
  std::string packed = read_bytes(scratch.write("whole.gz", text));
  EXPECT_REFUSAL(read_hits(scratch.write("cut", packed.substr(0, packed.size() - 6))), "truncated");
  packed[packed.size() - 6] ^= 1;
  EXPECT_REFUSAL(read_hits(scratch.write("changed", packed)), "corrupt");
}

TEST(Events, AreChosenByPositionAndKeepTheirNumbers) {
  const Scratch scratch;
  const Path path = scratch.write("hits.csv", "event,straw,radius_cm\n9007199254740993,1,0.1\n-5,2,0.1\n70,3,0.1\n");
  EXPECT_EQ(read_hits(path).numbers.integer(0), 9007199254740993);
  EXPECT_THAT(numbers(read_hits(path, {1, 2}).numbers), ElementsAre(-5));
  EXPECT_EQ(read_hits(scratch.write("header.csv", "event,straw,radius_cm\n")).events(), 0);
}

TEST(Events, AreRememberedInAnyOrder) {
  io::SeenEvents seen;
  for (const int number : {5, 3, 7, 4, 6, 9}) EXPECT_TRUE(seen.insert(number));
  for (const int number : {3, 4, 5, 6, 7, 9}) EXPECT_FALSE(seen.insert(number));
  for (const int number : {2, 8, 10}) EXPECT_TRUE(seen.insert(number));
}

}  // namespace
}  // namespace hitweave::test
