#include <fmt/format.h>

#include "cli/commands.hpp"
#include "detectors/registry.hpp"

namespace hitweave::cli {

int settings(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  fmt::print(
      "# Settings for the {}. Pass this file with --config, or single keys with --set KEY=VALUE.\n"
      "# A key behind a # has no default: the run or its input has to state it.\n\n{}",
      detector.title, with_flags(arguments, flow::ConditionLayers(detector)).given().settings.to_toml(true));
  return 0;
}

}  // namespace hitweave::cli
