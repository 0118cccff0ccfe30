// tests/stored has results as each released format wrote them. Those files are never written again.

#include <fmt/format.h>

#include "io/reader.hpp"
#include "support/command.hpp"

namespace hitweave::test {
namespace {

struct Kept {
  std::string name, detector, table, column;
  std::size_t rows;
  float first;
  std::string simulate = {};
};

void PrintTo(const Kept& kept, std::ostream* out) { *out << kept.name; }

class StoredResult : public Command, public testing::WithParamInterface<Kept> {
 protected:
  const Kept& kept_ = GetParam();
  const Path folder_ = source_folder() / "tests/stored/1" / kept_.name;
  const Path hdf5_ = source_folder() / "tests/stored/1" / (kept_.name + ".h5");
};
INSTANTIATE_TEST_SUITE_P(Format1, StoredResult,
                         testing::Values(Kept{"ft", "ft", "tracks", "p_gev", 2, 1.0291249F},
                                         Kept{"stt", "stt", "tracks", "pz_gev", 4, -0.13456681F},
                                         Kept{"stream", "stt", "tracks", "t0_ns", 4, -5.9990234375F,
                                              "--set simulate.stream=true"},
                                         Kept{"velo", "velo", "clusters", "x_mm", 19, -48.555252F},
                                         Kept{"pf", "pf", "clusters", "energy_gev", 12, 1.5869697F},
                                         Kept{"tpc", "tpc", "tracks", "pt_gev", 6, 0.21869884F}),
                         testing::PrintToStringParamName());

TEST_P(StoredResult, OpensWhole) {
  for (const Path& path : {folder_, hdf5_}) {
    const Table found = io::read_table(path, kept_.table, {});
    ASSERT_EQ(found.rows(), kept_.rows) << path;
    EXPECT_EQ(found[kept_.column].number(0), kept_.first) << path;
    ok(fmt::format("merge '{}' -o copy", path.string()));
    ok(fmt::format("compare copy '{}'", (path == hdf5_ ? folder_ : hdf5_).string()));
  }
}

TEST_P(StoredResult, HasSettingsThatStillRunAndColumnsThatAreStillWritten) {
  ok(fmt::format("simulate {} -n 1 -o sample {}", kept_.detector, kept_.simulate));
  ok(fmt::format("reco {} sample --backend cpu -o new --config '{}/run.toml'", kept_.detector, folder_.string()));
  for (const std::string& table : io::list_tables(hdf5_)) {
    const Table today = io::read_table(scratch_ / "new", table, {});
    for (const Column& column : io::read_table(hdf5_, table, {}).columns)
      EXPECT_EQ(today[column.name()].type(), column.type()) << table << "." << column.name();
  }
}

TEST_P(StoredResult, IsRefusedInANewerFormat) {
  const auto as_newer = [](std::string bytes) {
    const std::string version = "format_version = 1";
    return bytes.replace(bytes.find(version), version.size(), "format_version = 9");
  };
  std::filesystem::copy(folder_, scratch_ / "newer");
  scratch_.write("newer/run.toml", as_newer(read_bytes(folder_ / "run.toml")));
  scratch_.write("newer.h5", as_newer(read_bytes(hdf5_)));
  for (const char* name : {"newer", "newer.h5"}) {
    for (const char* command : {"convert {0} -o out", "merge {0} -o out", "compare {0} {0}"})
      expect_failure(fmt::format(fmt::runtime(command), name), 2,
                     "has format version 9, and this hitweave reads up to");
  }
}

TEST_F(Command, AStoredResultInGzipOpensWhole) {
  ok(fmt::format("compare '{0}/ft' '{0}/ft_gzip'", (source_folder() / "tests/stored/1").string()));
}

}  // namespace
}  // namespace hitweave::test
