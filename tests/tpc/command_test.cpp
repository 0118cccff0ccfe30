#include "support/command.hpp"

#include "tpc/sample.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;
using TpcCommand = Command;

const std::string kReco = "reco tpc --set field.bz_t=-0.500668 ";

template <class... Numbers>
std::string bytes_of(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

std::string dump_of(const TpcEvent& event) {
  std::string bytes;
  for (int sector = 0; sector < 36; ++sector) {
    std::string records;
    for (const TpcHit& hit : event) {
      if (hit.sector == sector)
        records += bytes_of(77, static_cast<std::int16_t>(hit.row), std::int16_t{4}, hit.x, hit.y, hit.z, 50.0F);
    }
    bytes += bytes_of(static_cast<int>(records.size() / 24)) + records;
  }
  return bytes;
}

TEST_F(TpcCommand, ReadsDumpsOfBothLayoutsInNumericOrder) {
  ok("simulate tpc -n 2 -o sample --seed 7");
  const std::vector<TpcEvent> events = events_of(simulate_tpc(2));
  ASSERT_EQ(shell("mkdir dumps").code, 0);
  scratch_.write("dumps/event.0.dump", dump_of(events[0]) + "truth may follow");
  scratch_.write("dumps/event.1.dump", "CAv1" + bytes_of(1, 0) + dump_of(events[1]));
  ok("reco tpc sample -o from_table");
  ok(kReco + "dumps -o from_dumps");
  ok("compare from_table from_dumps");
  EXPECT_GT(ok("evaluate tpc from_dumps --truth sample --json").figures()["efficiency"], 90);

  ASSERT_EQ(shell("cd dumps && mv event.0.dump event.10.dump && cp event.1.dump event.9.dump").code, 0);
  ok(kReco + "dumps -o out --events 1:3");
  EXPECT_EQ(shell("cut -d, -f1 out/events.csv").out, "event\n9\n10\n");
}

TEST_F(TpcCommand, NamesTheFaultOfABrokenDump) {
  scratch_.write("cut.dump", dump_of(perfect_hits({pion(3, 30, 0.2)})).substr(0, 100));
  expect_failure(kReco + "cut.dump -o out", 2, "100: the file ends within sector 1");
  scratch_.write("huge.dump", bytes_of(0, 0x7FFFFFFF));
  expect_failure(kReco + "huge.dump -o out", 2, "sector 1 claims 2147483647 clusters");
  scratch_.write("newer.dump", "CAv1" + bytes_of(9, 0));
  expect_failure(kReco + "newer.dump -o out", 2, "the geometry is 9");
  scratch_.write("native.dump", "CAv1" + bytes_of(2, 10));
  expect_failure(kReco + "native.dump -o out", 2, "native clusters");
  scratch_.write("pages.dump", "CAv1" + bytes_of(2, 14));
  expect_failure(kReco + "pages.dump -o out", 2, "raw pages");
}

TEST_F(TpcCommand, TheClustersTellTheirLayout) {
  ok("simulate tpc -n 2 -o sample --set layout=run3");
  ok("reco tpc sample -o stated --set layout=run3");
  ok("reco tpc sample -o learnt --strict");
  ok("compare stated learnt");
  EXPECT_THAT(read_bytes(scratch_ / "learnt/run.toml"), HasSubstr("layout = \"run3\""));
  expect_failure("reco tpc sample -o out --set layout=run2", 2, "have the layout run3");
  ok("simulate tpc -n 1 -o earlier");
  expect_failure("reco tpc sample earlier -o out", 2, "have the layout run2");
}

TEST_F(TpcCommand, ReadsItsOwnGeometryAndSuspectsWrongUnits) {
  ok("simulate tpc -n 1 -o sample --set layout=run3");
  ok("geometry tpc -o rows.csv --set layout=run3");
  ok("reco tpc sample -o out --set layout=run3 --strict");
  ok("reco tpc sample -o out.h5 --geometry rows.csv");
  ok("compare out out.h5");
  ASSERT_EQ(shell("sed 1s/x_cm/x_mm/ sample/hits.csv > mm.csv").code, 0);
  expect_failure(kReco + "mm.csv -o out", 2, "Positions must be in cm");
  scratch_.write("empty.csv", "event,sector,row,x_cm,y_cm,z_cm\n");
  EXPECT_THAT(ok(kReco + "empty.csv -o out").err, HasSubstr("0 tracks from 0 hits"));
}

}  // namespace
}  // namespace hitweave::test
