#pragma once

// 128-bit XXH3 hashes in hexadecimal. That of one file is what `xxh128sum` prints.

#include <span>
#include <string>

#include "io/reader.hpp"

namespace hitweave::io {

/// Of their bytes, one file after another. Empty if one is a pipe, which can be read only once.
std::string hash_of_files(std::span<const Path> files);

/// Of the columns' names, types and values, so that it does not matter how a table was saved.
std::string hash_of_columns(std::span<const ColumnView> columns);
std::string hash_of_table(const Table& table);

}  // namespace hitweave::io
