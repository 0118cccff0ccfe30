// The trackers' own files as one input, and parts of a run.

#include "support/command.hpp"

#include <fmt/format.h>

#include "support/reference.hpp"

namespace hitweave::test {
namespace {

class PandaCommand : public Command {
 protected:
  /// Simulates `one`, and writes its hits again in the folder `two`, each tracker's for itself.
  void simulate_and_split(bool is_stream) const {
    ok(fmt::format("simulate panda -n 200 -o one --set simulate.stream={} --set simulate.lambdas=0.5", is_stream));
    const Outcome split = shell(fmt::format(R"(mkdir -p two/ft two/stt; awk -F, -v OFS=, -v c={} '
        NR == 1 {{ $c = "straw"; print > "two/ft/hits.csv"; print > "two/stt/hits.csv"; next }}
        $c == 65535 {{ if (!seen++) print "time_ns" > "two/t0_candidates.csv"; print $2 > "two/t0_candidates.csv"; next }}
        $c < 32768 {{ print > "two/ft/hits.csv"; next }}
        {{ $c -= 32768; print > "two/stt/hits.csv" }}' one/hits.csv)",
                                            is_stream ? 1 : 2));
    ASSERT_EQ(split.code, 0) << split.err;
  }

  void expect_same_tables(const std::string& a, const std::string& b) const {
    for (const char* table : {"collisions", "ft_tracks", "stt_tracks", "v0s"})
      ok(fmt::format("compare {0}/{2}.csv {1}/{2}.csv", a, b, table));
  }

  const std::string reco_ = "reco panda --set field.bz_t=2 --set field.dipole_tm=1.176 ";
};

TEST_F(PandaCommand, AFolderOfBothTrackersIsLikeOneTable) {
  for (const bool is_stream : {false, true}) {
    simulate_and_split(is_stream);
    ok("reco panda one -o a");
    ok(reco_ + "two -o b");
    expect_same_tables("a", "b");
    EXPECT_GE(ok("evaluate panda a --truth one --json").figures()["antilambda_efficiency"], 80);
  }
}

TEST_F(PandaCommand, EventsHaveTheHitsThatEachTrackerFindsAlone) {
  simulate_and_split(false);
  ok(reco_ + "two -o both");
  ok("reco ft two/ft -o ft --set field.dipole_tm=1.176 --set field.solenoid_t=2");
  ok("reco stt two/stt -o stt --set field.bz_t=2");
  ok("compare both/ft_track_hits.csv ft/track_hits.csv");
  ok("compare both/stt_track_hits.csv stt/track_hits.csv");
}

TEST_F(PandaCommand, PartsOfAStreamMergeIntoTheWhole) {
  simulate_and_split(true);
  ok(reco_ + "two -o whole.h5");
  ok(reco_ + "two -o early.h5 --set stream.to_ns=5500");
  ok(reco_ + "two -o late.h5 --set stream.from_ns=5500");
  ok("merge late.h5 early.h5 -o merged.h5");
  ok("compare whole.h5 merged.h5");
}

TEST_F(PandaCommand, OneTrackerIsEnough) {
  simulate_and_split(true);
  ASSERT_EQ(shell("rm -r two/stt two/t0_candidates.csv").code, 0);
  ok(reco_ + "two -o out --strict --tables v0s");
  EXPECT_GT(std::stoi(shell("wc -l < out/v0s.csv").out), 30);
  EXPECT_EQ(shell("ls out").out, "events.csv\nrun.toml\nv0s.csv\n");
}

TEST_F(PandaCommand, RefusalsNameTheirCause) {
  simulate_and_split(true);
  expect_failure("reco panda two -o out", 2, "the field must be stated");
  expect_failure("reco panda two -o out --set field.dipole_tm=1", 2, "the solenoid is not");
  expect_failure(reco_ + "two/ft -o out", 2, "one tracker's hits");
  ASSERT_EQ(shell("mkdir empty; printf 'event,straw,radius_cm\\n0,1,0.1\\n' > two/ft/hits.csv").code, 0);
  expect_failure(reco_ + "empty -o out", 2, "has no folder ft or stt");
  expect_failure(reco_ + "two -o out", 2, "have events and the other's do not");
}

class PandaReference : public Reference {
 protected:
  PandaReference() : Reference("panda") {}
};

TEST_F(PandaReference, AntiLambdasOfGeant4) {
  ok("reco panda --set beam.momentum_gev=8.9 --strict -o out " + shared("lambda"));
  const Figures figures = ok("evaluate panda out --json --truth " + shared("lambda")).figures();
  EXPECT_GE(figures["antilambda_efficiency"], 95);
  EXPECT_LE(figures["antilambda_width_mev"], 3);
  EXPECT_NEAR(figures["antilambda_bias_mev"], 0, 1);
  EXPECT_NEAR(figures["pull_antilambda"], 1.05, 0.25);
}

}  // namespace
}  // namespace hitweave::test
