// One libFuzzer program for all targets. scripts/fuzz.sh drives it.
// usage: hitweave_fuzz --target=NAME [--seed-into=FOLDER] [libFuzzer's arguments]; without a target it lists them.

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "fuzz/targets.hpp"

namespace {

hitweave::test::FuzzTarget& chosen() {
  static hitweave::test::FuzzTarget target;
  return target;
}

/// libFuzzer leaves flags with two dashes alone.
std::string value_of(std::string_view flag, std::span<char*> words) {
  for (const std::string_view word : words) {
    if (word.starts_with(flag)) return std::string(word.substr(flag.size()));
  }
  return "";
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** given) {
  const std::span words(*given, *count);
  hitweave::test::FuzzTargets targets = hitweave::test::parser_targets();
  targets.merge(hitweave::test::pipeline_targets());
  targets.merge(hitweave::test::message_targets());
  const std::string name = value_of("--target=", words);
  if (!targets.contains(name)) {
    for (const auto& [known, target] : targets) fmt::print("{}\n", known);
    std::exit(name.empty() ? 0 : 2);
  }
  chosen() = targets.at(name);
  const std::filesystem::path folder = value_of("--seed-into=", words);
  if (folder.empty()) return 0;
  create_directories(folder);
  int number = 0;
  for (const std::string& seed : chosen().seeds())
    std::ofstream(folder / fmt::format("seed-{}", number++), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try {
    chosen().run({bytes, size});
  } catch (const hitweave::InputError&) {
    // A refusal is a right answer to such input.
  }
  return 0;
}
