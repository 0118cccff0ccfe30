#pragma once

#include <memory>

#include "detectors/detector.hpp"
#include "detectors/open_input.hpp"
#include "io/event_reader.hpp"

namespace hitweave {

/// Naming one table of a folder, such as its hits, means the folder.
io::Path folder_of(const io::Path& path);

/// Each schema with the incidental column `run`.
std::map<std::string, Schema> with_run_columns(std::map<std::string, Schema> schemas);

/// With `may_lack`, the tables that are not there are left out.
Tables read_tables(const io::Path& path, const std::map<std::string, Schema>& schemas, bool may_lack = false);

/// What `evaluate` needs of a sample; see `OwnFormats::read_truth`.
Tables read_sample(const Detector& detector, const io::Path& path, const io::Path& known_hits = {});

}  // namespace hitweave
