#include <fmt/format.h>

#include "api/detectors.hpp"
#include "cli/commands.hpp"

namespace hitweave::cli {

int settings(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  fmt::print("# Settings for the {}. Pass this file with --config, or single keys with --set KEY=VALUE.\n\n{}",
             detector.title, settings_from(arguments, detector).to_toml(true));
  return 0;
}

}  // namespace hitweave::cli
