#pragma once

// ROOT's files. A build with ROOT has these from io/root/, and any other from io/without_root.cpp.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/event_reader.hpp"
#include "io/writer.hpp"

namespace hitweave::io {

/// By the file's first bytes. Every build can tell.
bool is_root(const Path& path);

/// A table is the tree of this name; or the branch of this name in PandaRoot's tree; or else the only tree.
/// Arrays give a row for each element, beside which single values repeat. `event` defaults to the entry's number.
std::unique_ptr<TableReader> open_root_table(const Path& path, const std::string& table,
                                             std::span<const Schema> schemas);

/// For a tree with an event in each entry, which keeps the empty ones and can skip ahead. Null for a flat tree.
/// Entries that are slices of time become one stream. `schemas` are from `forms_of`.
std::unique_ptr<EventSource> open_root_events(const Path& path, const std::string& table,
                                              std::span<const Schema> schemas, const Reading& reading);

/// Whether the file has a tree `pndsim` or `cbmsim` with this branch.
bool has_pandaroot_branch(const Path& path, const std::string& branch);

std::vector<std::string> list_root_tables(const Path& path);
std::string read_root_run_record(const Path& path);

/// A flat tree for each table, and the run record as a TObjString.
std::unique_ptr<Format> make_root_format(const Path& file, const std::string& shown_as);

}  // namespace hitweave::io
