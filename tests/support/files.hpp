#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "hitweave/error.hpp"

namespace hitweave::test {

using Path = std::filesystem::path;

/// A folder that lasts as long as a test.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] Path operator/(const std::string& name) const { return folder_ / name; }

  /// A name ending in .gz is packed.
  Path write(const std::string& name, const std::string& text) const;

  /// Including hidden ones, in order.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  Path folder_;
};

std::string read_bytes(const Path& path);

/// The project's sources and the reference samples, from HITWEAVE_SOURCE and HITWEAVE_SAMPLES.
Path source_folder();
Path samples_folder();

/// The message of the `InputError` that `action` throws.
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(no InputError was thrown)";
}

#define EXPECT_REFUSAL(statement, part) \
  EXPECT_THAT(::hitweave::test::refusal_of([&] { static_cast<void>(statement); }), testing::HasSubstr(part))

}  // namespace hitweave::test
