#pragma once

// Works out from their run records how partial results fit together.

#include <string>
#include <vector>

#include "io/event_reader.hpp"

namespace hitweave::cli {

struct Part {
  io::Path path;
  int first_input = 0;  ///< the place of its first input among all
  bool continues_stream = false;
};

struct MergePlan {
  std::string detector;
  std::vector<Part> parts;  ///< by input, in the order of first mention, and then by event or time
  std::size_t n_inputs = 0;
  std::string record;
  std::vector<std::string> notices;  ///< of gaps
};

/// Refuses parts that overlap, or that differ in their detector, settings or columns.
MergePlan plan_merge(const std::vector<std::string>& paths);

}  // namespace hitweave::cli
