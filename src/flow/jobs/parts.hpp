#pragma once

// Works out from their run records how partial results fit together.

#include <set>
#include <string>
#include <vector>

#include "io/event_reader.hpp"

namespace hitweave::flow {

struct Part {
  io::Path path;
  int first_input = 0;  ///< the place of its first input among all
  bool continues_stream = false;
  std::map<std::string, std::int64_t> rows = {};  ///< that its record claims
};

struct MergePlan {
  std::set<std::string> tables;
  std::vector<Part> parts;  ///< by input, in the order of first mention, and then by event or time
  io::RunRecord record;
  Health health;
  std::vector<std::string> gaps;
};

/// Refuses parts that overlap, or that differ in their detector, settings, tables or columns. An input is known by its
/// content; with `names_count`, by its name too.
MergePlan plan_merge(const std::vector<std::string>& paths, bool names_count);

}  // namespace hitweave::flow
