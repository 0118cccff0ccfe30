// Files that look sound and would give wrong results in silence.

#include <fmt/format.h>

#include "io/hdf5_handle.hpp"
#include "io/writer.hpp"
#include "support/command.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;

class Misreading : public Command {
 protected:
  void write_hits(const std::string& name, std::vector<Column> columns) const {
    io::Output output(scratch_ / name, {{"test", {}}});
    output.append({"hits", std::move(columns)});
    output.commit({});
  }

  /// A file whose `radius_cm` has two rows, of which `mapped` come from the same column of `source`.
  void write_virtual(const std::string& name, const std::string& source, hsize_t mapped) const {
    write_hits(name, {{"event", std::vector{0, 0}}, {"straw", std::vector{1, 2}}});
    const io::Handle file(H5Fopen((scratch_ / name).c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    const hsize_t rows = 2;
    const hsize_t first = 0;
    const io::Handle space(H5Screate_simple(1, &rows, nullptr));
    const io::Handle part(H5Scopy(space));
    H5Sselect_hyperslab(part, H5S_SELECT_SET, &first, nullptr, &mapped, nullptr);
    const io::Handle layout(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_virtual(layout, part, source.c_str(), "hits/radius_cm", part);
    ASSERT_GE(io::Handle(H5Dcreate2(file, "hits/radius_cm", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, layout, H5P_DEFAULT)),
              0);
  }

  void run(const std::string& script) const { ASSERT_EQ(shell(script).code, 0) << script; }

  const std::string ft_ = "reco ft -o out --set beam.momentum_gev=8.9 ";
  const std::string stt_ = "reco stt -o out --set beam.momentum_gev=8.9 ";
};

TEST_F(Misreading, EventNumbersThatWereRounded) {
  for (const char* number : {"1.23457E+11", "1E+11", "1.00001e+06", "9007199254740992.0"}) {
    scratch_.write("hits.csv", fmt::format("event,straw,radius_cm\n{},1,0.1\n", number));
    expect_failure(ft_ + "hits.csv", 2, "line 2: event is");
    ok("convert hits.csv -o converted.h5");
    expect_failure(ft_ + "converted.h5", 2, "event");
  }
  scratch_.write("hits.csv", "event,straw,radius_cm\n1e+05,1,0.1\n1.23456789012E+11,1,0.1\n9007199254740993,1,0.1\n");
  ok(ft_ + "hits.csv");
  EXPECT_EQ(shell("cut -d, -f1 out/events.csv | xargs").out, "event 100000 123456789012 9007199254740993\n");
  write_hits("hits.h5", {{"event", std::vector{0x1p24F}}, {"straw", std::vector{1}}, {"radius_cm", std::vector{0.1F}}});
  expect_failure(ft_ + "hits.h5", 2, "float32 cannot tell");
}

TEST_F(Misreading, TimesThatWereRounded) {
  write_hits("hits.h5", {{"straw", std::vector{1}}, {"time_ns", std::vector{1e9F}}});
  expect_failure(stt_ + "hits.h5", 2, "float32 is too coarse");
  ok("simulate stt -n 100 -o sample --set simulate.stream=true");
  run("awk -F, 'NR == 1 { print \"straw,time_ns\" } NR > 1 { print $1 \",\" 64 * int($2 / 64) }' sample/hits.csv > "
      "coarse.csv");
  expect_failure(stt_ + "coarse.csv", 2, "steps of 64 ns");
}

TEST_F(Misreading, StampsSince1970GiveTheTracksOfStampsFromZero) {
  ok("simulate stt -n 100 -o sample --set simulate.stream=true");
  const std::string stamps =
      R"(awk -F, 'NR == 1 {{ print "straw,time_ns" }} NR > 1 {{ printf "%d,{}%09d\n", $1, $2 + 50 }}' sample/hits.csv > {})";
  run(fmt::format(fmt::runtime(stamps), "", "zero.csv"));
  run(fmt::format(fmt::runtime(stamps), "1790000000", "unix.csv"));
  run("hitweave " + stt_ + "zero.csv && mv out from_zero && hitweave convert unix.csv -o unix.h5");
  for (const char* input : {"unix.csv", "unix.h5 --batch 100"}) {
    EXPECT_THAT(ok(stt_ + input).err, HasSubstr("counts from the stamp 1790000000000000000"));
    ok("compare from_zero out");
  }
}

TEST_F(Misreading, SlicesOfTimeAreNoEvents) {
  ok("simulate stt -n 100 -o sample --set simulate.stream=true");
  run(R"(awk -F, -v OFS=, 'NR == 1 { print "event,fTubeID,fIsochrone,fTimeStamp" } NR > 1 { print int($2 / 50), $1, 0.2, $2 }' sample/hits.csv > slices.csv)");
  expect_failure(stt_ + "slices.csv", 2, "slices of one stream");
  ok("simulate stt -n 100 -o events");
  run(R"(awk -F, -v OFS=, 'NR == 1 { print $1, $2, $3, "fTimeStamp" } NR > 1 { print $1, $2, $3, 50 * $1 + 480 * $3 }' events/hits.csv > stamped.csv)");
  ok(stt_ + "stamped.csv");
}

TEST_F(Misreading, RunsWithTheSameEventNumbers) {
  ok("simulate ft -n 6 -o sample");
  ok("reco ft sample -o plain");
  run(R"(mkdir runs; for table in hits particles; do
         awk -F, -v OFS=, 'NR == 1 { print $0, "run" } NR > 1 { run = int($1 / 3); $1 %= 3; print $0, run }' sample/$table.csv > runs/$table.csv; done
         cut -d, -f1-3 runs/hits.csv > mixed.csv)");
  ok(ft_ + "runs");
  EXPECT_EQ(shell("cut -d, -f1-2 out/events.csv | xargs").out, "event,run 0,0 1,0 2,0 0,1 1,1 2,1\n");
  EXPECT_EQ(ok("evaluate ft out --truth runs").out, ok("evaluate ft plain --truth sample").out);
  expect_failure(ft_ + "mixed.csv", 2, "input.group_rows");

  run("awk -F, 'NR == 1 { print 0, $0 } NR > 1 { print ++seen[$1], $0 }' sample/hits.csv | sort -sn | cut -d' ' -f2 > "
      "scattered.csv");
  ok(ft_ + "scattered.csv --set input.group_rows=true");
  ok("compare plain out");
}

TEST_F(Misreading, ACorruptMemberOfGzip) {
  const std::string first = read_bytes(scratch_.write("first.gz", "event,straw,radius_cm\n0,1,0.1\n"));
  const std::string second = read_bytes(scratch_.write("second.gz", "1,1,0.1\n"));
  scratch_.write("whole", first + second + std::string(9, '\0'));
  EXPECT_THAT(ok(ft_ + "whole").err, HasSubstr("in 2 events"));
  scratch_.write("corrupt", first + "XX" + second.substr(2));
  expect_failure(ft_ + "corrupt", 2, "the gzip data is corrupt");
}

TEST_F(Misreading, AVirtualDatasetWithoutItsSource) {
  write_hits("source.h5", {{"radius_cm", std::vector{0.1F, 0.2F}}});
  write_hits("short.h5", {{"radius_cm", std::vector{0.1F}}});
  write_virtual("whole.h5", "source.h5", 2);
  EXPECT_THAT(numbers(io::read_table(scratch_ / "whole.h5", "hits", {})["radius_cm"]),
              testing::ElementsAre(0.1F, 0.2F));
  write_virtual("lost.h5", "moved.h5", 2);
  expect_failure(ft_ + "lost.h5", 2, "in moved.h5 is missing");
  write_virtual("cut.h5", "short.h5", 2);
  expect_failure(ft_ + "cut.h5", 2, "is too short");
  write_virtual("half.h5", "source.h5", 1);
  expect_failure(ft_ + "half.h5", 2, "not all were written");
}

TEST_F(Misreading, ColumnsInAnotherOrderWithoutAHeader) {
  scratch_.write("swapped.csv", "19,0,0.1\n61,0,0.1\n104,0,0.1\n164,0,0.1\n206,0,0.1\n");
  expect_failure(ft_ + "swapped.csv", 2, "Add a header");
}

TEST_F(Misreading, MasksThatWouldTakeTooMuchOrTooLittle) {
  for (const std::string detector : {"ft", "pf", "tpc", "velo"}) ok(fmt::format("simulate {0} -n 1 -o {0}", detector));
  const auto refused = [&](const std::string& reco, const std::string& mask, const std::string& cause) {
    scratch_.write("mask.csv", mask);
    expect_failure("reco " + reco + "mask.csv -o out", 2, cause);
  };
  refused("ft ft --mask ", "19,61,104\n", "a line of its own");
  refused("pf pf --mask ", "subdet,eta,phi,depth\n1,5,7,1\n", "\"eta\" is unknown");
  refused("pf pf --set threshold_table=", "subdet,eta,noise_gev,seed_gev\n1,5,50,50\n", "\"eta\" is unknown");
  refused("velo velo --mask ", "sensor,pixel_col,pixel_row\n3,5,7\n", "\"pixel_col\" is unknown");
  refused("tpc tpc --mask ", "sector,ring\n3,5\n", "\"ring\" is unknown");

  scratch_.write("row.csv", "sector,row,rate_hz\n3,5,80\n");
  scratch_.write("padrow.csv", "sector,padrow,why\n3,5,hot\n");
  ok("reco tpc tpc --mask row.csv -o a");
  ok("reco tpc tpc --mask padrow.csv -o b");
  ok("compare a b");
}

TEST_F(Misreading, TruthWithTheSameHitsInAnotherOrder) {
  for (const std::string detector : {"ft", "stt", "tpc"}) {
    ok("simulate " + detector + " -n 3 -o sample");
    ok("reco " + detector + " sample -o out");
    run("rm -rf other; cp -r sample other; (head -1 sample/hits.csv; tail -n+2 sample/hits.csv | tac) > "
        "other/hits.csv");
    expect_failure("evaluate " + detector + " out --truth other", 2, "in another order");
    ok("simulate " + detector + " -n 3 -o other --seed 2");
    expect_failure("evaluate " + detector + " out --truth other", 2, "is it this sample's result?");
  }
}

}  // namespace
}  // namespace hitweave::test
