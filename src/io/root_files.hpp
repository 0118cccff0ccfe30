#pragma once

// ROOT's files: through uproot where the Python package runs, and otherwise through ROOT. A table is the tree of its
// name; or the branch of its name in PandaRoot's tree; or else the only tree.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/entries.hpp"
#include "io/writer.hpp"

namespace hitweave::io {

std::unique_ptr<TableReader> open_root_table(const Path& path, const std::string& table,
                                             std::span<const Schema> schemas);

/// See `events_of`.
std::unique_ptr<EventSource> open_root_events(const Path& path, const std::string& table,
                                              std::span<const Schema> schemas, const Reading& reading);

/// Whether the file has a tree `pndsim` or `cbmsim` with this branch.
bool has_pandaroot_branch(const Path& path, const std::string& branch);

std::vector<std::string> list_root_tables(const Path& path);
std::string read_root_run_record(const Path& path);

/// A flat tree for each table, and the run record as a TObjString.
std::unique_ptr<Format> make_root_format(const Path& file, const std::string& shown_as);

}  // namespace hitweave::io
