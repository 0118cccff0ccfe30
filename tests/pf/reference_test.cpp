// CMSSW's own clusters and other samples, which are not part of the project.

#include "support/reference.hpp"

#include <cmath>
#include <map>

#include "detectors/pf/detector.hpp"
#include "io/reader.hpp"
#include "pf/sample.hpp"

namespace hitweave::test {
namespace {

using Key = std::pair<std::int64_t, std::int64_t>;

struct Listed {
  double energy, x, y, z;
  std::map<std::int64_t, double> fractions;
};

std::map<Key, Listed> read_clusters(const Path& folder, const std::string& prefix, bool with_fractions) {
  std::map<Key, Listed> clusters;
  const auto read = [&](const std::string& name) {
    return io::read_table(folder, prefix + name, pf::detector().evaluated.at(name)).columns;
  };
  const std::vector<Column> own = read("clusters");
  for (std::size_t row = 0; row < own[0].size(); ++row) {
    clusters[{own[0].integer(row), own[1].integer(row)}] = {
        own[2].number(row), own[3].number(row), own[4].number(row), own[5].number(row), {}};
  }
  if (!with_fractions) return clusters;
  const std::vector<Column> shares = read("fractions");
  for (std::size_t row = 0; row < shares[0].size(); ++row)
    clusters.at({shares[0].integer(row), shares[1].integer(row)}).fractions[shares[2].integer(row)] +=
        shares[3].number(row);
  return clusters;
}

class PfReference : public Reference {
 protected:
  PfReference() : Reference("pf") {}

  /// Expects the same seeds, and returns how many clusters agree.
  [[nodiscard]] int agreeing(const std::string& sample, const std::string& source, const std::string& flags) const {
    ok(fmt::format("reco pf {} --set thresholds=2023 -o out --strict {}", shared(sample), flags));
    const auto expected = read_clusters(samples_folder() / "pf" / sample, source + "_", source == "cmssw");
    const auto found = read_clusters(scratch_ / "out", "", source == "cmssw");
    EXPECT_EQ(found.size(), expected.size());
    const auto same_share = [](const auto& a, const auto& b) {
      return a.first == b.first && std::abs(a.second - b.second) < 1e-4;
    };
    int count = 0;
    for (const auto& [key, theirs] : expected) {
      const Listed& ours = found.at(key);
      const bool agrees = std::abs(ours.energy / theirs.energy - 1) < 1e-4 &&
                          std::hypot(ours.x - theirs.x, ours.y - theirs.y, ours.z - theirs.z) < 0.01 &&
                          std::ranges::equal(ours.fractions, theirs.fractions, same_share);
      count += agrees ? 1 : 0;
    }
    return count;
  }

  [[nodiscard]] std::string old_detector(int year) const {
    return fmt::format("--set thresholds=phase0 --geometry {}", shared(fmt::format("cells_{}.csv.gz", year)));
  }
};

TEST_F(PfReference, CmsswsClustersAndFractions) {
  EXPECT_EQ(agreeing("cmssw_2017", "cmssw", old_detector(2017) + " --set merge_depths=true"), 43);
  // The other two of its 35 hang on a link between depths that CMSSW has since removed.
  EXPECT_EQ(agreeing("cmssw_2018", "cmssw", old_detector(2018) + " --set merge_depths=true"), 33);
}

TEST_F(PfReference, RecordedAndBusyEvents) {
  EXPECT_EQ(agreeing("collisions", "oracle", old_detector(2017)), 420);
  EXPECT_EQ(agreeing("busy", "oracle", "--set max_iterations=5"), 6474);
}

TEST_F(PfReference, TheBuiltInCellsAndNeighboursAreRunThrees) {
  const Table own = pf::geometry_table(pf_conditions(), true);
  const Table theirs =
      io::read_table(samples_folder() / "pf/cells_run3.csv.gz", "", pf::detector().files.at("geometry"));
  ASSERT_EQ(own.rows(), theirs.rows());
  for (const Column& column : theirs.columns) {
    for (std::size_t row = 0; row < own.rows(); ++row)
      ASSERT_NEAR(column.number(row), own[column.name()].number(row), 1e-4) << column.name() << " " << row;
  }
}

}  // namespace
}  // namespace hitweave::test
