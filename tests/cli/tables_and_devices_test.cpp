#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cli/progress.hpp"
#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;

using TablesAndDevices = Command;

TEST_F(TablesAndDevices, AChosenTableHasItsKeysAndNoOtherIsWritten) {
  for (const auto& [sample, table] : {std::pair{"ft -n 40", "track_hits"},
                                      {"ft -n 40", "tracks"},
                                      {"stt -n 300 --set simulate.stream=true", "track_hits"},
                                      {"pf -n 2", "fractions"}}) {
    const std::string detector(sample, std::string_view(sample).find(' '));
    ok(fmt::format("simulate {} -o sample", sample));
    const std::string said = ok(fmt::format("reco {} sample -o all", detector)).err;
    ok(fmt::format("reco {} sample -o chosen", detector));
    const Outcome chosen = ok(fmt::format("reco {} sample -o chosen --tables {} --batch 700", detector, table));
    EXPECT_EQ(shell("LC_ALL=C ls chosen | grep csv | xargs").out, fmt::format("events.csv {}.csv\n", table));
    EXPECT_EQ(shell(fmt::format("cmp all/events.csv chosen/events.csv && cmp all/{0}.csv chosen/{0}.csv", table)).code,
              0);
    EXPECT_EQ(chosen.err.substr(chosen.err.rfind(" s\n")), said.substr(said.rfind(" s\n")));
  }
  expect_failure("reco pf sample -o out --tables tracks", 2, "choose from events, clusters, fractions");
  expect_failure("reco pf sample -o out --tables clusters,", 2, "unknown table \"\"");
}

TEST_F(TablesAndDevices, PartsWithChosenTablesMerge) {
  ok("simulate stt -n 400 --set simulate.stream=true -o sample");
  for (const char* tables : {"events", "track_hits", "tracks"}) {
    const std::string reco = fmt::format("reco stt sample --tables {} ", tables);
    ok(reco + "-o whole");
    ok(reco + "-o early --set stream.to_ns=9000");
    ok(reco + "-o late --set stream.from_ns=9000");
    ok("merge early late -o merged");
    ok("compare whole merged");
  }
  ok("reco stt sample -o late --set stream.from_ns=9000");
  expect_failure("merge early late -o merged", 2, "differ in their tables");
}

TEST_F(TablesAndDevices, AListOfDevicesGivesOneDevicesResult) {
  ok("simulate ft -n 300 -o sample");
  ok("reco ft sample -o one");
  for (const char* devices : {"0,0", "all", "'0, 0,0'"}) {
    ok(fmt::format("reco ft sample -o several --batch 70 --device {}", devices));
    ok("compare one several");
  }
  EXPECT_GT(ok("bench ft sample --device 0,0 --tables tracks --batch 50 --seconds 0 --json")
                .json()["back_to_back_events_per_s"],
            0);
  expect_failure("reco ft sample -o out --backend cpu --device 0,1", 2, "has no device 1");
  expect_failure("reco ft sample -o out --device 0-3", 2, "a list such as 0,1");
}

TEST(Progress, ALogGetsALineNowAndThen) {
  cli::Progress progress(false);
  EXPECT_EQ(progress.text_at(9, 900, 0.09, "events"), "");
  EXPECT_EQ(progress.text_at(10, 1000, 0.1, "events"), "hitweave: 10 %, 1000 events, 100 a second, 1 min 30 s left\n");
  int lines = 0;
  for (int second = 11; second < 24 * 3600; ++second) lines += progress.text_at(second, 1, 0, "hits").empty() ? 0 : 1;
  EXPECT_THAT(lines, testing::AllOf(testing::Gt(200), testing::Lt(400)));
}

TEST(Progress, ATerminalShowsTheTimeLeftIfThatIsKnown) {
  cli::Progress progress(true);
  EXPECT_EQ(progress.text_at(1, 50, 0.25, "events"), "\r25 %, 50 events, 50 a second, 3 s left\x1B[K");
  EXPECT_EQ(progress.text_at(1.2, 60, 0.3, "events"), "");
  EXPECT_THAT(progress.text_at(3600, 60, 0.4, "events"), HasSubstr("1 h 30 min left"));
  EXPECT_EQ(progress.text_at(4000, 8000, 0, "hits"), "\r8000 hits, 2 a second\x1B[K");
}

}  // namespace
}  // namespace hitweave::test
