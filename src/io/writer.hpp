#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/reader.hpp"
#include "io/staging.hpp"

namespace hitweave::io {

/// Writes tables in one format, at a place that `Output` has chosen.
class Format {
 public:
  virtual ~Format() = default;
  virtual void append(const Table& rows) = 0;
  virtual void finish(const std::string& run_record) = 0;
};

struct OutputOptions {
  std::vector<Path> inputs;  ///< never overwritten
  bool gzip = false;         ///< for the tables in a folder
  bool single_file = false;  ///< one table, as a CSV file rather than in a folder
};

/// A result on its way to disk. It appears at its path, whole, with `commit`, and otherwise not at all.
/// A path ending in .h5 is one HDF5 file, and in .root one ROOT file; any other is a folder of CSV files.
class Output {
 public:
  Output(const Path& path, const OutputOptions& options);

  /// Adds rows to the table of this name. The first call for a table fixes its columns.
  void append(const Table& rows);

  /// `run_record` says how the tables were made; their column types are added to it.
  void commit(const std::string& run_record);

 private:
  Staging staging_;
  std::unique_ptr<Format> format_;
  std::vector<Table> shapes_;
};

}  // namespace hitweave::io
