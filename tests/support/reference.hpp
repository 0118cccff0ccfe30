#pragma once

#include <fmt/format.h>

#include <string>

#include "support/command.hpp"

namespace hitweave::test {

/// A test on one detector's reference samples, which is skipped without them.
class Reference : public Command {
 protected:
  explicit Reference(const std::string& detector) : folder_(samples_folder() / detector) {}

  void SetUp() override {
    if (exists(folder_)) return;
    const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
    fmt::print("Skipping {}.{}: the samples are not in {}\n", test->test_suite_name(), test->name(),
               samples_folder().string());
    GTEST_SKIP();
  }

  /// The path of a sample, quoted for the shell.
  [[nodiscard]] std::string shared(const std::string& name) const { return "'" + (folder_ / name).string() + "'"; }

 private:
  Path folder_;
};

}  // namespace hitweave::test
