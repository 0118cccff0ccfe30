#pragma once

// The formats whose libraries live in Python. The package lends them to the library when it is imported.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/columns.hpp"
#include "io/writer.hpp"

namespace hitweave::io {

/// Some consecutive entries of a table.
struct Block {
  struct Values {
    ColumnView all;                         ///< whose type may change from block to block, as where values are missing
    std::span<const std::int64_t> offsets;  ///< of each entry's array; empty for single values
  };

  std::int64_t first = 0, entries = 0;
  double share_read = 0;  ///< at its end
  std::vector<Values> columns = {};
  std::shared_ptr<void> owner = nullptr;
};

class BlockTable {
 public:
  virtual ~BlockTable() = default;

  /// This may have to go through the file.
  virtual std::int64_t count_entries() = 0;

  /// The blocks have these columns, and need not have the entries before `first`.
  virtual void start(const std::vector<std::size_t>& wanted, std::int64_t first) = 0;

  /// Blocks with at least so many entries, or all that are left.
  virtual std::vector<Block> next(std::int64_t entries) = 0;

  std::vector<FileColumn> columns;
  std::vector<bool> is_array;
  std::vector<std::string> unreadable;  ///< columns that hold neither numbers nor text; they count as text
};

/// The bytes of a file that is packed with xz or zstd.
class Unpacker {
 public:
  virtual ~Unpacker() = default;

  /// Less than `room` at the end only.
  virtual std::size_t read(char* to, std::size_t room) = 0;
  [[nodiscard]] virtual double share_read() const = 0;
};

/// Any thread may call these, but none that holds an `Hdf5Lock`.
class Package {
 public:
  virtual ~Package() = default;

  /// For HDF5, `table` is the path of its group or dataset.
  [[nodiscard]] virtual std::unique_ptr<BlockTable> open(const Path& file, FileKind kind,
                                                         const std::string& table) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Unpacker> unpack(const Path& file) const = 0;
  [[nodiscard]] virtual std::string run_record(const Path& file, FileKind kind) const = 0;
  [[nodiscard]] virtual std::vector<std::string> root_tables(const Path& file) const = 0;
  [[nodiscard]] virtual bool has_pandaroot_branch(const Path& file, const std::string& branch) const = 0;

  /// With an ending, `place` is a folder that gets a file for each table.
  [[nodiscard]] virtual std::unique_ptr<Format> make_format(const Path& place, const std::string& shown_as,
                                                            FileKind kind, const std::string& ending = "") const = 0;
};

/// It has to last as long as the program.
void lend_package(const Package& package);
bool has_package();

/// `what` completes "FILE is ".
[[noreturn]] void refuse_without_package(const Path& file, std::string_view what);
const Package& package_for(const Path& file, std::string_view what);
const Package& package_for(const Path& file, FileKind kind);

}  // namespace hitweave::io
