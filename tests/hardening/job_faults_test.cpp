// A job that is stopped leaves nothing that looks like a result, and the earlier one whole.

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "support/command.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class JobFaults : public Command, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    ok("simulate ft -n 200 -o sample");
    for (const std::string& name : {std::string("earlier"), out_})
      ok("reco ft sample --backend cpu --events :3 -o " + name);
  }

  void TearDown() override { ok("compare earlier " + out_); }

  /// Signals a job that has some minutes to go, once it has written something.
  [[nodiscard]] Outcome stopped_by(const std::string& signal) const {
    return shell(fmt::format(R"sh(
      set -m
      hitweave reco ft $(yes sample | head -50000) --backend cpu -o {0} &
      while kill -0 $! && [[ -z $(find . -path '*/.*.partial-*' -type f -size +0) ]]; do sleep 0.05; done
      kill -{1} $!; wait $!)sh",
                             out_, signal));
  }

  const std::string out_ = GetParam();
};
INSTANTIATE_TEST_SUITE_P(Output, JobFaults, testing::Values("out", "out.h5"),
                         [](const auto& test) { return test.index == 0 ? "csv" : "hdf5"; });

TEST_P(JobFaults, AFullDisk) {
  const Outcome full = shell("ulimit -f 20; hitweave reco ft sample --backend cpu -o " + out_);
  EXPECT_EQ(full.code, 1);
  EXPECT_THAT(full.err, HasSubstr("cannot write " + out_));
  EXPECT_THAT(scratch_.names(), ElementsAre("earlier", out_, "sample"));
}

TEST_P(JobFaults, AnUnwritableFolder) {
  // Permissions do not stop root, but a file in the place of a folder does.
  expect_failure("reco ft sample -o sample/hits.csv/" + out_, 1, "cannot write sample/hits.csv/" + out_);
  if (geteuid() == 0) return;
  const Outcome denied = shell("chmod a-w .; trap 'chmod u+w .' EXIT; hitweave reco ft sample -o new_" + out_);
  EXPECT_EQ(denied.code, 1);
  EXPECT_THAT(denied.err, HasSubstr("cannot write new_" + out_));
}

TEST_P(JobFaults, AnExhaustedMemoryCap) {
  expect_failure("reco ft sample --backend cpu --memory 1K -o " + out_, 1, "needs a cap of");
  EXPECT_THAT(scratch_.names(), ElementsAre("earlier", out_, "sample"));
}

TEST_P(JobFaults, AnInterrupt) {
  for (const char* signal : {"INT", "TERM", "HUP"}) {
    const Outcome stopped = stopped_by(signal);
    EXPECT_EQ(stopped.code, 1) << signal;
    EXPECT_THAT(stopped.err, HasSubstr("interrupted; nothing was written"));
    EXPECT_EQ(shell("find . -name '.?*'").out, "");
    EXPECT_THAT(scratch_.names(), ElementsAre("earlier", out_, "sample"));
  }
}

TEST_P(JobFaults, AKill) {
  EXPECT_EQ(stopped_by("KILL").code, 128 + SIGKILL);
  std::string left = shell("find . -name '.*.partial-*'").out;
  ASSERT_THAT(left, StartsWith(out_ == "out" ? "./out/.hitweave.partial-" : "./.out.h5.partial-"));
  left.pop_back();
  expect_failure("evaluate ft " + left + " --truth sample", 2, "unfinished output");
  expect_failure("convert " + left + " -o copy.h5", 2, "unfinished output");
  ok("compare earlier " + out_);
  ok("reco ft sample --backend cpu --events :3 -o " + out_);
}

}  // namespace
}  // namespace hitweave::test
