#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/figures.hpp"
#include "support/files.hpp"

namespace hitweave::test {

struct Outcome {
  int code;
  std::string out, err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
  [[nodiscard]] Figures figures() const { return Figures(json()); }
};

/// Runs the `hitweave` that was built beside the tests, in a scratch folder.
class Command : public testing::Test {
 protected:
  /// A shell script in which `hitweave` is on the PATH.
  [[nodiscard]] Outcome shell(const std::string& script) const;

  /// Expects exit code 0.
  Outcome ok(const std::string& arguments) const;

  void expect_failure(const std::string& arguments, int code, const std::string& message) const;

  Scratch scratch_;
};

}  // namespace hitweave::test
