#pragma once

#include <map>

#include "io/byte_reader.hpp"
#include "io/reader.hpp"

namespace hitweave::io {

/// Without a schema, a column has its type from `known_types`, or else the narrowest of int64, float64
/// and text that holds all its values.
std::unique_ptr<TableReader> open_csv(ByteReader file, std::span<const Schema> schemas,
                                      const std::map<std::string, Type>& known_types);

bool has_csv_ending(const Path& path);

}  // namespace hitweave::io
