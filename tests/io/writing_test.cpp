#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "io/run_record.hpp"
#include "io/writer.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;

void write(const Path& path, const Table& table, const std::vector<Path>& inputs = {}, bool gzip = false) {
  io::Output output(path, {{"test", inputs, false, {table.name}}, gzip});
  output.append(table);
  output.commit({});
}

const Table kSmall{"tracks", {{"n", std::vector{1, 2}}}};

TEST(Output, NumbersComeBackBitForBit) {
  std::mt19937 random(1);
  Table table{"tracks", {{"f", Type::float32}, {"big", Type::int64}, {"small", Type::int8}}};
  for (int row = 0; row < 20000; ++row) {
    const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(random()));
    table["f"].push_back(row == 0 ? std::numeric_limits<float>::max() : (std::isfinite(value) ? value : -0.0F));
    table["big"].push_back(std::numeric_limits<std::int64_t>::max() - row);
    table["small"].push_back(static_cast<std::int8_t>(row));
  }
  const Scratch scratch;
  for (const char* name : {"plain", "packed", "file.h5"}) {
    write(scratch / name, table, {}, name == std::string("packed"));
    EXPECT_TRUE(same_bits({{io::read_table(scratch / name, "tracks", {})}}, {{table}})) << name;
  }
}

TEST(Output, TextStaysText) {
  const std::vector<std::string> texts{"007", "a,b", "say \"x\"", "two\nlines", " padded ", "# not a comment", "é", ""};
  const Scratch scratch;
  for (const char* name : {"folder", "file.h5"}) {
    write(scratch / name, {"notes", {{"note", texts}, {"n", std::vector<int>(texts.size(), 1)}}});
    const Table read = io::read_table(scratch / name, "notes", {});
    const auto values = read["note"].values<std::string>();
    EXPECT_EQ(std::vector(values.begin(), values.end()), texts) << name;
  }
}

TEST(Output, LeavesNothingWithoutACommit) {
  const Scratch scratch;
  write(scratch / "earlier", kSmall);
  for (const char* name : {"earlier", "new", "new.h5"})
    io::Output(scratch / name, {{"test", {}}}).append({"tracks", {{"n", std::vector{9}}}});
  EXPECT_THAT(scratch.names(), ElementsAre("earlier"));
  EXPECT_EQ(read_bytes(scratch / "earlier/tracks.csv"), "n\n1\n2\n");
}

TEST(Output, ReplacesAResultAndKeepsOtherFiles) {
  const Scratch scratch;
  write(scratch / "out", kSmall);
  scratch.write("out/notes.txt", "mine");
  write(scratch / "out/", {"clusters", kSmall.columns});
  EXPECT_THAT(io::list_tables(scratch / "out"), ElementsAre("clusters"));
  EXPECT_FALSE(exists(scratch / "out/tracks.csv"));
  EXPECT_EQ(read_bytes(scratch / "out/notes.txt"), "mine");
  EXPECT_THAT(scratch.names(), ElementsAre("out"));
}

TEST(Output, SparesInputs) {
  const Scratch scratch;
  write(scratch / "out", kSmall);
  write(scratch / "out.h5", kSmall);
  EXPECT_REFUSAL(write(scratch / "out", kSmall, {scratch / "out/tracks.csv"}), "would overwrite the input");
  EXPECT_REFUSAL(write(scratch / "out.h5", kSmall, {scratch / "./out.h5"}), "would overwrite the input");
}

TEST(Output, HasItsFolderToItself) {
  const Scratch scratch;
  {
    const io::Output first(scratch / "out", {{"test", {}}});
    EXPECT_REFUSAL(write(scratch / "out", kSmall), "another job is writing");
  }
  write(scratch / "out", kSmall);
}

TEST(Output, SparesAFileThatCameWhileTheJobRan) {
  const Scratch scratch;
  for (const std::string name : {"out", "out.h5"}) {
    io::Output output(scratch / name, {{"test", {}}});
    output.append(kSmall);
    const Path mine = scratch.write(name == "out" ? "out/tracks.csv" : name, "mine");
    EXPECT_REFUSAL(output.commit({}), "no earlier output");
    EXPECT_EQ(read_bytes(mine), "mine");
  }
}

TEST(Output, FinishesTheMoveOfAJobThatWasKilled) {
  const Scratch scratch;
  write(scratch / "out", kSmall);
  write(scratch / "new", {"tracks", {{"n", std::vector{9}}}});
  std::filesystem::rename(scratch / "new", scratch / "out" / io::kArrivingName);
  EXPECT_REFUSAL(io::read_table(scratch / "out", "tracks", {}), "unfinished output");
  { const io::Output next(scratch / "out", {{"test", {}}}); }
  EXPECT_THAT(numbers(io::read_table(scratch / "out", "tracks", {})["n"]), ElementsAre(9));
}

TEST(Stored, BrokenHdf5IsRefused) {
  const Scratch scratch;
  write(scratch / "out.h5", {"tracks", {{"n", std::vector<int>(5000, 0x41414141)}}});
  std::string bytes = read_bytes(scratch / "out.h5");
  EXPECT_REFUSAL(io::read_table(scratch.write("cut.h5", bytes.substr(0, bytes.size() / 2)), "tracks", {}), "truncated");
  bytes[bytes.find("AAAAAAAA")] = 'B';
  EXPECT_REFUSAL(io::read_table(scratch.write("changed.h5", bytes), "tracks", {}), "changed.h5");
}

}  // namespace
}  // namespace hitweave::test
