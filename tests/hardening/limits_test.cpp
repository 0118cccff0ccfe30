// Input beyond a limit of the readers, and floods. Each detector's own tests have the limits that give a status.

#include <fmt/format.h>

#include "hitweave/status.hpp"
#include "io/reader.hpp"
#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Limits : public Command {
 protected:
  static std::string repeated(const std::string& text, std::size_t times) {
    std::string all;
    while (times-- > 0) all += text;
    return all;
  }

  void expect_refusal(const std::string& text, const std::string& cause, const std::string& flags = "") const {
    scratch_.write("hits.csv.gz", text);
    expect_failure("reco ft --set beam.momentum_gev=8.9 hits.csv.gz -o out --backend cpu --memory 2G " + flags, 2,
                   cause);
    EXPECT_FALSE(std::filesystem::exists(scratch_ / "out"));
  }

  const std::string header_ = "event,straw,radius_cm\n";
};

TEST_F(Limits, OfALineAndOfAField) {
  const std::string rows = "event,straw,radius_cm,note\n" + repeated("0,1,0.1,a\n", 300) + "0,1,0.1,";
  scratch_.write("long.csv", rows + std::string((1 << 20) - 8, 'a') + "\n");
  ok("reco ft --set beam.momentum_gev=8.9 long.csv -o whole --backend cpu");
  expect_refusal(rows + std::string((1 << 20) - 7, 'a') + "\n", "line 302: the line is longer than 1048576 bytes");
  expect_refusal(rows + "\"" + repeated(std::string(1 << 19, 'a') + "\n", 4) + "\"\n",
                 "line 302: a quote is never closed");
}

TEST_F(Limits, OfColumns) {
  const auto with_columns = [](int count) {
    std::string names = "event,straw,radius_cm";
    for (int column = 3; column < count; ++column) names += fmt::format(",c{}", column);
    return names + "\n0,1,0.1" + repeated(",0", count - 3) + "\n";
  };
  scratch_.write("wide.csv", with_columns(4096));
  ok("reco ft --set beam.momentum_gev=8.9 wide.csv -o whole --backend cpu");
  expect_refusal(with_columns(4097), "has 4097 columns; the limit is 4096");
}

TEST_F(Limits, OfAnEventsRows) {
  scratch_.write("most.csv", header_ + repeated("7,1,0.1\n", 1 << 20) + "8,1,0.1\n");
  const std::string said = ok("reco ft --set beam.momentum_gev=8.9 most.csv -o whole --backend cpu --memory 2G").err;
  EXPECT_THAT(said, HasSubstr("1 event had too many hits to reconstruct; the first is event 7"));
  expect_refusal(header_ + repeated("7,1,0.1\n", (1 << 20) + 1), "1048576");
}

TEST_F(Limits, AFloodDoesNotHideThatOtherEventsHaveNoTracks) {
  std::string text = header_ + repeated("0,1,0.1\n", 70000);
  for (int event = 1; event <= 1000; ++event) text += fmt::format("{},1,0.1\n", event);
  scratch_.write("hits.csv", text);
  expect_failure("reco stt --set beam.momentum_gev=8.9 hits.csv -o out --backend cpu", 3,
                 "only 0 % of 1000 hits are on tracks");
}

TEST_F(Limits, OfConditions) {
  scratch_.write("mask.txt.gz", repeated("1\n", (1 << 22) + 1));
  expect_refusal(header_, "mask.txt.gz has more than 4194304 rows", "--mask mask.txt.gz");
}

TEST_F(Limits, AStuckClockGetsAStatusOrIsRefused) {
  std::string text = "straw,time_ns\n";
  for (int hit = 0; hit < 100000; ++hit) text += fmt::format("{},0\n", 1 + hit % 4542);
  scratch_.write("stuck.csv", text);
  EXPECT_THAT(ok("reco stt --set beam.momentum_gev=8.9 stuck.csv -o out --backend cpu --memory 2G").err,
              Not(HasSubstr("other geometry")));
  EXPECT_EQ(io::read_table(scratch_ / "out", "events", {})["status"].integer(0), status::kTooManyHits);
  expect_failure("reco stt --set beam.momentum_gev=8.9 stuck.csv -o out --backend cpu --memory 32M", 2,
                 "Do the times advance");
}

}  // namespace
}  // namespace hitweave::test
