// Tracks and vertices through the command.

#include <fmt/format.h>

#include "support/command.hpp"
#include "support/reference.hpp"

namespace hitweave::test {
namespace {

constexpr const char* kAllTables = "--tables clusters,tracks,track_hits,vertices";

class VeloTracksCommand : public Command {
 protected:
  [[nodiscard]] Figures figures_of(const std::string& sample, const std::string& flags) const {
    ok(fmt::format("reco velo {} -o out --strict {}", sample, flags));
    return ok(fmt::format("evaluate velo out --truth {} --json", sample)).figures();
  }
};

TEST_F(VeloTracksCommand, TheFormOfTheInputChoosesTheTables) {
  ok("simulate velo -n 3 -o banks");
  ok("simulate velo -n 3 -o hits --set simulate.format=hits");
  ok("reco velo banks -o of_banks");
  ok("reco velo hits -o of_hits");
  EXPECT_EQ(shell("cd of_banks && ls *.csv | xargs").out, "clusters.csv events.csv\n");
  EXPECT_EQ(shell("cd of_hits && ls *.csv | xargs").out, "events.csv track_hits.csv tracks.csv vertices.csv\n");
  expect_failure("reco velo hits -o out --tables clusters,tracks", 2, "positions already");
  expect_failure("reco velo hits banks -o out", 2, "a table of positions");
  ok("reco velo banks -o out --tables tracks,track_hits");
  expect_failure("evaluate velo out --truth banks", 2, "add clusters to --tables");
  ok("reco velo hits -o first --events :1");
  ok("reco velo hits -o second --events 1:");
  ok("merge first second -o whole");
  ok("compare whole of_hits");
}

TEST_F(VeloTracksCommand, PositionsInAnotherUnitAreConvertedOrRefused) {
  ok("simulate velo -n 2 -o hits.csv --set simulate.format=hits");
  const auto rewrite = [&](const char* unit) {
    return shell(fmt::format(R"(awk -F, 'NR == 1 {{print "event,module,x_{0},y_{0},z_{0}"; next}})"
                             R"( {{print $1 "," $2 "," $3 / 10 "," $4 / 10 "," $5 / 10}}' hits.csv > {0}.csv)",
                             unit))
        .code;
  };
  ASSERT_EQ(rewrite("cm") + rewrite("mm"), 0);
  EXPECT_THAT(ok("reco velo cm.csv -o out --strict").err, testing::HasSubstr("the run is healthy"));
  expect_failure("reco velo mm.csv -o out", 2, "not in mm");
}

TEST_F(VeloTracksCommand, ABeamLineThatIsOffIsNamed) {
  ok("simulate velo -n 10 -o sample --set simulate.format=hits --set beam.y_mm=0.8 --set beam.tx=0.0002");
  expect_failure("reco velo sample -o out", 3, "at a larger y");
  expect_failure("reco velo sample -o out --set beam.y_mm=0.92", 3, "at a smaller y");
  const Figures figures = figures_of("sample", "--set beam.y_mm=0.8 --set beam.tx=0.0002");
  EXPECT_GT(figures["vertex_efficiency"], 85);
  EXPECT_LT(figures["vertex_x_um"], 18);
}

using VeloTracksPhysics = VeloTracksCommand;

TEST_F(VeloTracksPhysics, FindsTracksAndVerticesInSuperPixelsAndRetinaClusters) {
  for (const char* retina : {"false", "true"}) {
    ok(fmt::format("simulate velo -n 40 -o sample --set simulate.bank_version=4 --set simulate.retina={}", retina));
    const Figures figures = figures_of("sample", kAllTables);
    EXPECT_GT(figures["efficiency"], 98);
    EXPECT_LT(figures["ghosts"], 0.4);
    EXPECT_LT(figures["clones"], 1.2);
    EXPECT_GT(figures["vertex_efficiency"], 89);
    EXPECT_LT(figures["false_vertices"], 3);
    EXPECT_NEAR(figures["pull_vertex_z"], 1, 0.3);
  }
}

TEST_F(VeloTracksPhysics, MaskedModulesCostOnlyTheTracksThatNeedThem) {
  ok("simulate velo -n 30 -o sample --set simulate.format=hits");
  ASSERT_EQ(shell("printf 'module\\n20\\n22\\n31\\n40\\n' > mask.csv && cp -r sample left && "
                  "awk -F, '$2 != 20 && $2 != 22 && $2 != 31 && $2 != 40' sample/hits.csv > left/hits.csv && rm "
                  "left/more_owners.csv")
                .code,
            0);
  const Figures figures = figures_of("left", "--mask mask.csv");
  EXPECT_GT(figures["efficiency"], 98.3);
  EXPECT_LT(figures["clones"], 1.5);
  EXPECT_LT(figures_of("left", "")["efficiency"], figures["efficiency"] - 0.3);
}

class VeloTracksReference : public Reference {
 protected:
  VeloTracksReference() : Reference("velo/tracks") {}
};

TEST_F(VeloTracksReference, BeatsAllenOnLhcbsSimulation) {
  for (const std::string name : {"minbias", "bsphiphi"}) {
    ok("reco velo -o out --strict " + shared(name));
    const Figures figures = ok("evaluate velo out --json --truth " + shared(name)).figures();
    EXPECT_GE(figures["efficiency"], 97);
    EXPECT_GE(figures["efficiency_2_to_5"], 98.5);
    EXPECT_GE(figures["efficiency_long"], 99.4);
    EXPECT_LE(figures["clones"], 1);
    EXPECT_LE(figures["ghosts"], 1.1);
    EXPECT_GE(figures["vertex_efficiency"], 94);
    EXPECT_LE(figures["false_vertices"], 1);
    EXPECT_LE(figures["vertex_z_um"], 62);
  }
}

}  // namespace
}  // namespace hitweave::test
