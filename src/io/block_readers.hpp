#pragma once

// Tables and events from the blocks that the Python package reads.

#include "io/entries.hpp"
#include "io/package.hpp"

namespace hitweave::io {

std::unique_ptr<TableReader> open_block_table(const Path& file, FileKind kind, const std::string& table,
                                              std::span<const Schema> schemas);

/// See `events_of`.
std::unique_ptr<EventSource> open_block_events(const Path& file, FileKind kind, const std::string& table,
                                               std::span<const Schema> schemas, const Reading& reading);

}  // namespace hitweave::io
