// Every build and device must reproduce the files in expected/: the quality figures of seeded samples, and a digest of
// each column of their results. `make expected` rewrites them, so that a change of the physics shows in its diff.

#include <fmt/format.h>
#include <xxhash.h>

#include <cstdlib>
#include <fstream>
#include <numeric>

#include "core/keys.hpp"
#include "detectors/registry.hpp"
#include "support/conditions.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace hitweave::test {
namespace {

struct SeededSample {
  std::string name, detector;
  int events;
  Changes settings;
  std::vector<std::string> tables = {};
};

std::string digest_of(const Column& column) {
  return fmt::format("{:016x}", XXH3_64bits(column.data(), column.size() * size_of(column.type())));
}

std::string lines_of(const std::vector<Figure>& figures) {
  std::string lines;
  for (const Figure& figure : figures) {
    const std::string value = figure.value ? fmt::format("{:.{}f}", *figure.value, figure.unit.empty() ? 0 : 2) : "-";
    lines += fmt::format("{:<36}{:>16}{}{}\n", figure.name, value, figure.unit.empty() ? "" : " ", figure.unit);
  }
  return lines;
}

std::string lines_of(const Tables& result) {
  std::string lines;
  for (const Table& table : result.tables) {
    for (const Column& column : table.columns)
      lines += fmt::format("{:<36}{}\n", table.name + "." + column.name(), digest_of(column));
  }
  return lines;
}

class Regression : public OnDevice {
 protected:
  static void expect_as_committed(const SeededSample& seeded) {
    constexpr std::uint64_t kSeed = 20;
    const Detector& detector = detector_named(seeded.detector);
    const Conditions conditions = conditions_of(detector, seeded.settings);
    const Tables sample = detector.make_simulator(conditions)->events(kSeed, 0, seeded.events);
    const Table& hits = sample["hits"];

    std::vector<std::int64_t> numbers{0};
    std::vector<std::uint32_t> offsets;
    if (const Column* events = hits.find("event")) {
      numbers.resize(seeded.events);
      std::iota(numbers.begin(), numbers.end(), 0);
      const auto of_row = events->values<std::int64_t>();
      for (std::int64_t event = 0; event <= seeded.events; ++event)
        offsets.push_back(static_cast<std::uint32_t>(std::ranges::lower_bound(of_row, event) - of_row.begin()));
    }
    const std::vector<ColumnView> columns(hits.columns.begin(), hits.columns.end());
    Options chosen = options();
    chosen.tables = seeded.tables;
    const Tables result = Reconstructor(detector.name, conditions, chosen).run({offsets, columns});
    const Tables keyed = with_keys(result, detector.result, {"", {{"event", numbers}}});
    const std::string found = lines_of(detector.evaluate(conditions, sample, keyed)) + "\n" + lines_of(result);

    const Path file = source_folder() / "tests/regression/expected" / (seeded.name + ".txt");
    if (std::getenv("HITWEAVE_REWRITE_EXPECTED") != nullptr) std::ofstream(file) << found;
    EXPECT_EQ(found, read_bytes(file)) << file;
  }

  void SetUp() override {
    if (GetParam().backend == Backend::check) GTEST_SKIP() << "these samples are too large for the check back end";
  }
};
HITWEAVE_ON_EVERY_DEVICE(Regression);

TEST_P(Regression, ForwardTracker) {
  expect_as_committed({"ft", "ft", 600, {{"field.dipole_tm", 1.176}, {"simulate.particles", 5}}});
  expect_as_committed({"ft_stream", "ft", 600, {{"field.dipole_tm", 1.176}, {"simulate.stream", true}}});
}

TEST_P(Regression, BothTrackers) {
  expect_as_committed({"panda", "panda", 400, {{"simulate.lambdas", 0.5}}});
  expect_as_committed({"panda_stream", "panda", 400, {{"simulate.lambdas", 0.5}, {"simulate.stream", true}}});
}

TEST_P(Regression, StrawTubeTracker) {
  expect_as_committed({"stt", "stt", 600, {{"field.bz_t", 2.0}}});
  expect_as_committed({"stt_stream", "stt", 600, {{"field.bz_t", 2.0}, {"simulate.stream", true}}});
}

TEST_P(Regression, AnyStrawsAndResiduals) {
  const std::vector<std::string> tables{"tracks", "track_hits", "residuals"};
  expect_as_committed({"straws", "straws", 600, {{"simulate.particles", 3}}, tables});
  expect_as_committed({"ft_residuals", "ft", 60, {{"field.dipole_tm", 1.176}, {"simulate.stream", true}}, tables});
  expect_as_committed({"stt_residuals", "stt", 60, {{"field.bz_t", 2.0}, {"simulate.stream", true}}, tables});
}

TEST_P(Regression, VertexLocator) {
  expect_as_committed({"velo", "velo", 5, {}});
  expect_as_committed({"velo_mask", "velo", 5, {{"method", std::string("mask")}}});
  expect_as_committed({"velo_tracks", "velo", 20, {{"simulate.format", std::string("hits")}}});
}

TEST_P(Regression, Calorimeter) {
  expect_as_committed({"pf", "pf", 3, {{"thresholds", 2023}}});
  expect_as_committed({"pf_merged", "pf", 3, {{"thresholds", 2023}, {"merge_depths", true}, {"max_iterations", 5}}});
}

TEST_P(Regression, TimeProjectionChamber) { expect_as_committed({"tpc", "tpc", 12, {{"field.bz_t", -0.500668}}}); }

}  // namespace
}  // namespace hitweave::test
