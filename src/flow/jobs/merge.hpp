#pragma once

#include <string>
#include <vector>

#include "hitweave/health.hpp"
#include "io/reader.hpp"

namespace hitweave::flow {

struct MergeJob {
  std::vector<std::string> parts;
  io::Path output;
  bool gzip = false;
  bool force = false;
  bool allows_gaps = false;

  /// The parts are those of one `reco` that was shared out. Its output is that subcommand's, and inputs of different
  /// names are different even if they are copies.
  bool is_one_run = false;
};

struct Merged {
  std::size_t events = 0, flagged = 0;
  Health health;
  std::vector<std::string> notices;
};

/// Joins partial results into that of one run. An unhealthy one is written too.
Merged merge_parts(const MergeJob& job);

}  // namespace hitweave::flow
