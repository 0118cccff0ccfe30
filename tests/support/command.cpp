#include "support/command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

namespace hitweave::test {

Outcome Command::shell(const std::string& script) const {
  const Scratch streams;
  const Path programs = std::filesystem::canonical("/proc/self/exe").parent_path();
  const int status = std::system(
      fmt::format("cd '{}' && PATH='{}':$PATH bash '{}' >'{}' 2>'{}'", (scratch_ / ".").string(), programs.string(),
                  streams.write("script", script).string(), (streams / "out").string(), (streams / "err").string())
          .c_str());
  return {WEXITSTATUS(status), read_bytes(streams / "out"), read_bytes(streams / "err")};
}

Outcome Command::ok(const std::string& arguments) const {
  Outcome outcome = shell("hitweave " + arguments);
  EXPECT_EQ(outcome.code, 0) << arguments << "\n" << outcome.out << outcome.err;
  return outcome;
}

void Command::expect_failure(const std::string& arguments, int code, const std::string& message) const {
  const Outcome outcome = shell("hitweave " + arguments);
  EXPECT_EQ(outcome.code, code) << arguments;
  EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(message)) << arguments;
}

}  // namespace hitweave::test
