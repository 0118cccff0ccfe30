#pragma once

#include <memory>

#include "io/reader.hpp"

namespace hitweave::io {

/// Reads a whole table of hits, and gives it out by `run` and `event`. An event's rows keep their order.
std::unique_ptr<TableReader> with_rows_grouped(std::unique_ptr<TableReader> reader, const Path& file);

}  // namespace hitweave::io
