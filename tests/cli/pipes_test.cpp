#include <fmt/format.h>

#include "support/command.hpp"

namespace hitweave::test {
namespace {

using Pipes = Command;

TEST_F(Pipes, ADashIsStandardInput) {
  ok("simulate ft -n 20 -o sample");
  ok("reco ft sample -o file");
  EXPECT_EQ(shell("gzip <sample/hits.csv | hitweave reco ft - --config sample -o piped").code, 0);
  ok("compare file piped");
  expect_failure("reco ft - - --config sample -o twice", 2, "only once");
}

TEST_F(Pipes, TheVeloTellsMdfFromATableWithoutLosingBytes) {
  for (const auto& [format, file] : {std::pair{"mdf", "events.mdf"}, std::pair{"table", "hits.csv"}}) {
    ok(fmt::format("simulate velo -n 3 --set simulate.format={0} -o {0}", format));
    ok(fmt::format("reco velo {} -o file", format));
    const Outcome piped = shell(fmt::format("cat {}/{} | hitweave reco velo - -o piped", format, file));
    EXPECT_EQ(piped.code, 0) << piped.err;
    ok("compare file piped");
  }
}

TEST_F(Pipes, WhatCannotComeThroughOneIsRefused) {
  ok("simulate ft -n 20 -o sample.h5");
  EXPECT_THAT(shell("cat sample.h5 | hitweave reco ft - --config sample.h5 -o out").err,
              testing::HasSubstr("cannot come through a pipe"));
  EXPECT_THAT(shell("printf 'a,b\\n1,2\\n' | hitweave convert - -o out.h5").err, testing::HasSubstr("read twice"));
}

}  // namespace
}  // namespace hitweave::test
