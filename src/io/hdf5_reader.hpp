#pragma once

#include "io/reader.hpp"

namespace hitweave::io {

/// A table is a group of one-dimensional datasets, one dataset of records, or a frame of pandas, at any depth. If the
/// file has no table of this name but only one table, that one is read.
std::unique_ptr<TableReader> open_hdf5_table(const Path& path, const std::string& table,
                                             std::span<const Schema> schemas);

std::vector<std::string> list_hdf5_tables(const Path& path);

/// All groups and datasets at the top level.
std::vector<std::string> list_hdf5_objects(const Path& path);

std::string read_hdf5_run_record(const Path& path);

}  // namespace hitweave::io
