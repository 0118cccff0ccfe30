#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "detectors/detector.hpp"
#include "flow/jobs/condition_layers.hpp"
#include "io/claim.hpp"
#include "live/options.hpp"

namespace hitweave::cli {

/// The command line as it was typed. Each subcommand has its own few of these.
struct Arguments {
  std::string detector;
  std::vector<std::string> inputs;
  std::string output;
  std::string truth;

  std::string backend = "auto";
  std::string isa = "auto";
  std::string devices = "0";
  std::optional<std::string> tables;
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
  bool compact = false;
  double seconds = 5;

  live::ServerOptions server;

  bool strict = false;
  bool json = false;
  bool gzip = false;
  bool force = false;
  bool allow_gaps = false;
  bool per_channel = false;
  bool field = false;
};

Options options_from(const Arguments& arguments);

/// Applies --config, then --geometry and --mask, then --set.
flow::ConditionLayers with_flags(const Arguments& arguments, flow::ConditionLayers layers);

/// Those of the flags, with the field or the thresholds of the inputs if they state none.
Conditions conditions_for_run(const Arguments& arguments, const Detector& detector);

/// The file of --config, as an input. A result's own record is none, so that a run can be repeated in its place.
std::vector<io::Path> config_to_keep(const Arguments& arguments);

/// For a subcommand that reads only its conditions.
io::Claim claim_of(const char* writer, const Arguments& arguments, const Detector& detector, const Settings& settings);

}  // namespace hitweave::cli
