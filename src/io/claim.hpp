#pragma once

// What an output may replace: an earlier output of the same subcommand, and with `force` anything but an input.

#include <set>
#include <string>
#include <vector>

#include "io/reader.hpp"

namespace hitweave::io {

/// A sample of raw events has this file, or else 0.bin, 1.bin and so on. Its record lists no tables.
inline constexpr const char* kSampleMdfName = "events.mdf";

/// The folder of this subcommand has a file of settings besides its tables.
inline constexpr const char* kCalibrationWriter = "calibrate";
inline constexpr const char* kConditionsName = "conditions.toml";

struct Claim {
  std::string writer;        ///< the subcommand
  std::vector<Path> inputs;  ///< files, or folders of them
  bool force = false;
  std::set<std::string> tables = {};  ///< that will be written

  /// For a subcommand that can copy any tables, the kind that it is copying. A sample must never replace a result.
  std::string command = {};
};

/// Throws an `InputError` that names what is in the way.
void check_file_claim(const Path& file, const Claim& claim);

/// The same for the files of these names in a folder. Returns those that are there and must make way: the earlier
/// output's, and any that a reader would take for the new ones. Anything else there is the user's.
std::set<std::string> check_folder_claim(const Path& folder, std::set<std::string> names, const Claim& claim);

/// Marks a file that has no room for a record, so that the same subcommand may replace it while nobody has edited it.
void mark_written(const Path& file, const std::string& writer);

}  // namespace hitweave::io
