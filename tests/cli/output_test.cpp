// No subcommand destroys a file.

#include <fmt/format.h>

#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;

class Outputs : public Command {
 protected:
  void SetUp() override {
    ok("simulate ft -n 5 -o sample");
    ok("reco ft sample -o result");
  }

  [[nodiscard]] std::string all_files() const { return shell("find . -type f -exec cksum {} + | sort").out; }

  void expect_spared(const std::string& arguments, const std::string& message) const {
    const std::string before = all_files();
    expect_failure(arguments, 2, message);
    EXPECT_EQ(all_files(), before) << arguments;
  }

  static constexpr std::array kWriters{"reco ft sample", "merge result", "simulate ft -n 1", "geometry ft",
                                       "convert result"};
};

TEST_F(Outputs, EachSubcommandReplacesItsOwnAlone) {
  scratch_.write("mine.h5", "notes");
  ok("convert sample/hits.csv -o hits.h5");
  for (std::size_t i = 0; i < kWriters.size(); ++i) ok(fmt::format("{} -o {}.h5", kWriters.at(i), i));
  for (std::size_t i = 0; i < kWriters.size(); ++i) {
    ok(fmt::format("{} -o {}.h5", kWriters.at(i), i));
    for (const std::string& other :
         {std::string("mine"), std::string("hits"), std::to_string((i + 1) % kWriters.size())})
      expect_spared(fmt::format("{} -o {}.h5", kWriters.at(i), other), "--force");
  }
  ok("reco ft sample -o mine.h5 --force");
  ok("compare result mine.h5");
}

TEST_F(Outputs, ASampleOrConvertedDataIsNoEarlierResult) {
  ok("simulate ft -n 1 -o other");
  ASSERT_EQ(shell("mkdir raw; cp sample/hits.csv raw; hitweave convert raw -o converted").code, 0);
  expect_spared("reco ft sample -o other", "holds an output of simulate");
  expect_spared("reco ft sample -o converted", "holds an output of convert");
  expect_spared("simulate ft -n 1 -o converted", "holds an output of convert");
  expect_spared("simulate velo -n 1 -o raw", "hits.csv exists");
  ok("reco ft sample -o other --force");
  EXPECT_TRUE(exists(scratch_ / "other/hits.csv"));
}

TEST_F(Outputs, AnInputIsNeverReplaced) {
  ok("convert sample -o hits.h5");
  ok("geometry ft -o layers.csv");
  ASSERT_EQ(shell("ln -s hits.h5 soft.h5; ln hits.h5 hard.h5; mkdir out; ln -s ../sample/hits.csv out/tracks.csv").code,
            0);
  for (const char* arguments :
       {"reco ft hits.h5 -o hits.h5", "reco ft hits.h5 -o soft.h5", "reco ft hits.h5 -o hard.h5",
        "reco ft sample -o sample", "reco ft sample -o out", "convert hits.h5 -o soft.h5",
        "geometry ft --geometry layers.csv -o layers.csv", "merge result -o result"})
    expect_spared(std::string(arguments) + " --force", "would overwrite the input");
}

TEST_F(Outputs, WhatIsProtectedOrEditedIsTheUsers) {
  ok("reco ft sample -o out.h5");
  ok("geometry ft -o layers.csv");
  ASSERT_EQ(shell("chmod a-w out.h5 result/tracks.csv; echo '# moved' >> layers.csv").code, 0);
  expect_spared("reco ft sample -o out.h5", "write-protected");
  expect_spared("reco ft sample -o result", "write-protected");
  expect_spared("geometry ft -o layers.csv", "was edited since");
}

TEST_F(Outputs, AFolderKeepsItsInodeItsModeAndOtherFiles) {
  ASSERT_EQ(shell("mkdir -m 700 out; echo log > out/job.log; mkdir out/plots").code, 0);
  const std::string inspect = "stat -c '%i %a' out out/job.log out/plots";
  const std::string before = shell(inspect).out;
  ok("reco ft sample -o out --gzip");
  ASSERT_EQ(
      shell("cd out && hitweave reco ft ../sample -o . && chmod 600 tracks.csv && hitweave reco ft ../sample -o .")
          .code,
      0);
  EXPECT_EQ(shell(inspect).out, before);
  EXPECT_EQ(shell("stat -c %a out/tracks.csv").out, "600\n");
  EXPECT_EQ(shell("LC_ALL=C ls -A out | xargs").out, "events.csv job.log plots run.toml track_hits.csv tracks.csv\n");
  ASSERT_EQ(shell("mkdir mine; echo notes > mine/tracks.csv.gz").code, 0);
  expect_spared("reco ft sample -o mine", "tracks.csv.gz exists");
}

TEST_F(Outputs, JobsThatEndTogetherLoseNothing) {
  scratch_.write("result/notes.txt", "mine");
  const Outcome jobs = shell(R"sh(
    for trial in 1 2 3 4 5; do
      for job in 1 2 3; do hitweave reco ft sample --backend cpu -o result 2>&1 | grep error | grep -v 'another job' & done
      wait
    done)sh");
  EXPECT_EQ(jobs.out, "");
  EXPECT_EQ(read_bytes(scratch_ / "result/notes.txt"), "mine");
  ok("merge result -o whole");
}

TEST_F(Outputs, AnEndingGivesItsFormatOrARefusal) {
  for (const char* name : {"out.orc", "out.XLSX", "out.json", "out.csv", "out.csv.gz", "out.npz", "out.mdf"})
    expect_failure(std::string("reco ft sample -o ") + name, 2, "names a format");
  expect_failure("geometry ft -o layers.xlsx", 2, "names a format");
  expect_failure("simulate velo -n 1 -o events.orc", 2, "names a format");
  expect_failure("simulate velo -n 1 -o events.Parquet", 2, "Python package");
  EXPECT_THAT(scratch_.names(), ElementsAre("result", "sample"));
  ok("reco ft sample -o OUT.H5");
  EXPECT_TRUE(read_bytes(scratch_ / "OUT.H5").starts_with("\x89HDF"));
  ok("reco ft sample -o run_8.9");
  EXPECT_TRUE(is_directory(scratch_ / "run_8.9"));
}

}  // namespace
}  // namespace hitweave::test
