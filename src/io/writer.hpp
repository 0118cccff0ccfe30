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

  /// The rows do not change any more, so a format may keep them and write them later.
  virtual void append_shared(const std::shared_ptr<const Table>& rows) { append(*rows); }

  virtual void finish(const std::string& run_record) = 0;
};

struct OutputOptions {
  Claim claim;
  bool gzip = false;                       ///< for the tables in a folder
  bool single_file = false;                ///< the one table is a CSV file even if the name has no ending
  std::set<std::string> other_files = {};  ///< in a folder, for `add_file`
};

/// A result on its way to disk. It appears at its path, whole, with `commit`, and otherwise not at all.
/// A path ending in .h5 is one HDF5 file, and in .root one ROOT file; one table may be a .csv file.
/// In .parquet, .arrow or .feather it is such a file, or for several tables a folder of them.
/// An ending that names another format is refused, and any other path is a folder of CSV files.
class Output {
 public:
  Output(const Path& path, const OutputOptions& options);

  /// Adds rows to the table of this name. The first call for a table fixes its columns.
  void append(const Table& rows);
  void append_shared(const std::shared_ptr<const Table>& rows);

  /// One of the options' other files.
  void add_file(const std::string& name, const std::string& text);

  /// `record` says how the tables were made; their rows and column types are added to it.
  void commit(RunRecord record);

 private:
  void count(const Table& rows);

  std::unique_ptr<Staging> staging_;
  std::unique_ptr<Format> format_;
  RunRecord written_;
  bool has_room_for_record_ = true;
};

}  // namespace hitweave::io
