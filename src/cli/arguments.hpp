#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/detector.hpp"
#include "io/event_reader.hpp"

namespace hitweave::cli {

/// The command line as it was typed. Each subcommand has its own few of these.
struct Arguments {
  std::string detector;
  std::vector<std::string> inputs;
  std::string output;
  std::string truth;

  std::string backend = "auto";
  std::string isa = "auto";
  int device = 0;
  int threads = 0;
  std::size_t memory_bytes = 0;
  std::size_t batch = 0;

  std::string config;
  std::string geometry;
  std::string mask;
  std::vector<std::string> assignments;

  std::string event_range;
  std::int64_t n_events = 1000;
  std::uint64_t seed = 1;
  std::string scan;
  double seconds = 5;

  bool strict = false;
  bool json = false;
  bool gzip = false;
  bool per_channel = false;
};

Options options_from(const Arguments& arguments);
io::EventRange event_range_from(const Arguments& arguments);

/// The defaults, then --config, then --geometry and --mask, then --set. The files are not read yet.
Settings settings_from(const Arguments& arguments, const Detector& detector, std::string_view earlier_run = {});

/// With those files read.
Conditions conditions_from(const Arguments& arguments, const Detector& detector);

/// Every file that the run reads.
std::vector<io::Path> files_read(const Arguments& arguments, const Detector& detector, const Settings& settings);

/// The text of run.toml. `details` are further top-level lines.
std::string run_record(std::string_view command, const Detector& detector, const Settings& settings,
                       std::string_view details);

}  // namespace hitweave::cli
