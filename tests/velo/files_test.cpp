// LHCb's formats through the command, whole and broken.

#include <fmt/format.h>

#include <cstring>

#include "support/command.hpp"
#include "support/reference.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;

class VeloFiles : public Command {
 protected:
  void simulate(const std::string& flags) const { ok("simulate velo -n 12 --set simulate.clusters=300 " + flags); }

  static std::uint32_t word_at(const std::string& bytes, std::size_t offset) {
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes.at(offset), 4);
    return word;
  }
};

TEST_F(VeloFiles, GiveTheSameClustersInEveryFormat) {
  simulate("-o pixels --set simulate.format=table");
  ok("reco velo pixels -o expected --strict");
  for (const std::string format : {"compression=none", "compression=zlib", "compression=xz", "compression=lz4",
                                   "bank_version=3", "bank_version=4", "format=bin"}) {
    SCOPED_TRACE(format);
    simulate("-o sample --set simulate." + format);
    ok("reco velo sample -o out --strict --batch 5");
    ok("compare out/clusters.csv expected/clusters.csv");
    const Figures figures = ok("evaluate velo out --truth sample --json").figures();
    EXPECT_GT(figures["clusters"], 2000);
    EXPECT_EQ(figures["missing"], 0);
    EXPECT_EQ(figures["extra"], 0);
    EXPECT_LT(figures["worst_position_um"], 0.1);
  }
  ok("reco velo pixels -o masked --set method=mask");
  EXPECT_GT(ok("evaluate velo masked --truth pixels --json").figures()["missing"], 10);
}

TEST_F(VeloFiles, CarryRunAndEventNumbers) {
  simulate("-o sample.mdf");
  ok("reco velo sample.mdf -o out --events 10:");
  EXPECT_EQ(shell("cut -d, -f1,8,9 out/events.csv").out, "event,run_number,event_number\n10,1,10\n11,1,11\n");
  scratch_.write("empty.mdf", "");
  EXPECT_THAT(ok("reco velo empty.mdf -o out").err, HasSubstr("in 0 events"));
}

TEST_F(VeloFiles, KeepTheirOrderWhenUnpackedSideBySide) {
  ok("simulate velo -n 700 --set simulate.clusters=5 -o long.mdf");
  ok("reco velo long.mdf -o out --batch 99");
  EXPECT_EQ(shell("awk -F, 'NR > 1 && $1 == $9' out/events.csv | wc -l").out, "700\n");
}

TEST_F(VeloFiles, TurnToBinWhereABankWouldBeTooLong) {
  ok("simulate velo -n 1 --set simulate.occupancy=0.14 -o dense");
  EXPECT_TRUE(exists(scratch_ / "dense/0.bin"));
  expect_failure("simulate velo -n 1 --set simulate.occupancy=0.14 -o dense.mdf", 2, "too long for MDF");
  EXPECT_FALSE(exists(scratch_ / "dense.mdf"));
}

TEST_F(VeloFiles, NameTheOffsetOfABrokenRecord) {
  simulate("-o sample.mdf");
  const std::string good = read_bytes(scratch_ / "sample.mdf");
  const std::size_t second = word_at(good, 0);
  const auto expect_refusal = [&](const std::string& bytes, const std::string& cause) {
    scratch_.write("broken.mdf", bytes);
    expect_failure("reco velo broken.mdf -o out", 2, fmt::format("broken.mdf, byte {}: {}", second, cause));
    ok("reco velo broken.mdf -o first --events 0:1");
  };
  expect_refusal(good.substr(0, second + 100), "the file is truncated");
  expect_refusal(good.substr(0, second + 7), "the file is truncated");
  std::string bytes = good;
  bytes[second + 200] ^= 1;
  expect_refusal(bytes, "the record's checksum is wrong");
  bytes.replace(second + 12, 4, 4, '\0');
  expect_refusal(bytes, "the record's compressed data is corrupt");
  bytes[second + 5] ^= 1;
  expect_refusal(bytes, "no MDF record begins here");
  EXPECT_FALSE(exists(scratch_ / "out"));
}

TEST_F(VeloFiles, FlagTheEventOfABrokenBankHeader) {
  simulate("-o sample.mdf --set simulate.compression=none");
  std::string bytes = read_bytes(scratch_ / "sample.mdf");
  bytes.replace(12, 4, 4, '\0');
  bytes[96] = 0;  // the first VELO bank's magic
  scratch_.write("broken.mdf", bytes);
  EXPECT_THAT(ok("reco velo broken.mdf -o out").err, HasSubstr("1 event had corrupt raw data"));
  EXPECT_LT(ok("evaluate velo out --truth sample.mdf --json").figures()["missing"], 10);
  EXPECT_EQ(shell("hitweave reco velo broken.mdf -o out --strict").code, 1);
}

TEST_F(VeloFiles, ReadTheOlderBinLayoutAndRefuseEitherCutShort) {
  ok("simulate velo -n 1 -o new.bin");
  const std::string newer = read_bytes(scratch_ / "new.bin");
  const std::string older = std::string(newer).erase(std::size_t{4} * 209, 4);
  scratch_.write("old.bin", older);
  ok("reco velo new.bin -o a --strict");
  ok("reco velo old.bin -o b --strict");
  ok("compare a b");
  for (const std::string& whole : {newer, older}) {
    for (const std::size_t size :
         {std::size_t{0}, std::size_t{400}, std::size_t{2000}, whole.size() - 4, whole.size() - 1}) {
      scratch_.write("cut.bin", whole.substr(0, size));
      expect_failure("reco velo cut.bin -o out", 2, fmt::format("cut.bin, byte {}: the file is truncated", size));
    }
  }
}

TEST_F(VeloFiles, ReadTheirOwnGeometry) {
  simulate("-o sample");
  ok("geometry velo -o sensors.csv");
  ok("geometry velo -o columns.csv --channels");
  ok("reco velo sample -o a");
  ok("reco velo sample -o b --geometry sensors.csv --set columns=columns.csv");
  ok("compare a b");
  ASSERT_EQ(shell("head -100 sensors.csv > few.csv; head -c 100 sample/events.mdf > short.bin").code, 0);
  expect_failure("reco velo sample -o b --geometry few.csv", 2, "lacks sensor 99");
  expect_failure("reco velo sample -o b --geometry short.bin", 2, "16376");
}

class VeloReference : public Reference {
 protected:
  VeloReference() : Reference("velo") {}
};

TEST_F(VeloReference, HasLhcbsClustersWithEveryGeometry) {
  for (const auto& [input, sample] :
       {std::pair("minbias/events.mdf", "minbias"), {"minbias/raw", "minbias"}, {"old_layout/raw", "old_layout"}}) {
    SCOPED_TRACE(input);
    // The reference is a result too, so agreeing with one flood fill means agreeing with each other.
    const auto judge = [&, input = input](const std::string& result) {
      const Figures figures = ok(fmt::format("evaluate velo {} --truth {} --json --geometry {}", result, shared(input),
                                             shared("geometry/velo_geometry.bin")))
                                  .figures();
      EXPECT_GT(figures["clusters"], 15000);
      EXPECT_EQ(figures["missing"], 0);
      EXPECT_EQ(figures["extra"], 0);
      EXPECT_LT(figures["worst_position_um"], 0.1);
    };
    judge(shared(sample));
    for (const std::string blob : {"", "velo_geometry.bin", "velo_geometry_2018.bin", "velo_geometry_2019-02.bin"}) {
      ok(fmt::format("reco velo {} -o out --strict {}", shared(input),
                     blob.empty() ? "" : "--geometry " + shared("geometry/" + blob)));
      judge("out");
    }
  }
}

TEST_F(VeloReference, HasOdinsNumbers) {
  ok("reco velo " + shared("minbias/events.mdf") + " -o out --events :1");
  EXPECT_THAT(read_bytes(scratch_ / "out/events.csv"), HasSubstr(",6718861,6001\n"));
}

}  // namespace
}  // namespace hitweave::test
