#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/schema.hpp"
#include "io/file_kind.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {

/// Reads one table of a file, a few rows at a time.
class TableReader {
 public:
  virtual ~TableReader() = default;

  /// The columns that were found, under the schema's names and without rows.
  [[nodiscard]] const Table& shape() const { return shape_; }

  /// Replaces the rows of `table`, which has that shape, by the next ones. Returns how many; 0 at the end.
  virtual std::size_t read(Table& table, std::size_t max_rows) = 0;

  /// The number of rows to read at once, so that the fixed cost of a call is small.
  [[nodiscard]] virtual std::size_t rows_at_once() const { return 1 << 17; }

  /// Names the file and the place of a row of the last `read`, for messages.
  [[nodiscard]] virtual std::string where(std::size_t row) const = 0;

  [[nodiscard]] virtual double share_read() const = 0;

  /// What was assumed about the file, for the user to check.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

 protected:
  Table shape_;
  std::vector<std::string> notices_;
};

/// `path` is a file of any format, or a folder that has `table` with one of `kTableEndings`. An empty schema
/// reads every column under its own name.
std::unique_ptr<TableReader> open_table(const Path& path, const std::string& table, const Schema& schema);

/// For a table that comes in several forms: reads it with the first schema that fits.
std::unique_ptr<TableReader> open_table_as_one_of(const Path& path, const std::string& table,
                                                  std::span<const Schema> schemas);

/// An `InputError` with the reason, unless something is there.
void require_existing(const Path& path);

/// A file that does not record its tables is taken to have `hits` alone.
bool has_table(const Path& path, const std::string& table);

/// The file of a folder's table, or an empty path.
Path table_in_folder(const Path& folder, const std::string& table);

/// The file of a folder's table, or else `path` itself.
Path file_of_table(const Path& path, const std::string& table);

/// The whole table at once. One with more than `max_rows` is refused.
Table read_rest(TableReader& reader, std::string_view origin,
                std::size_t max_rows = std::numeric_limits<std::size_t>::max());
Table read_table(const Path& path, const std::string& table, const Schema& schema,
                 std::size_t max_rows = std::numeric_limits<std::size_t>::max());

/// The tables of a folder or a file, by name in alphabetical order.
std::vector<std::string> list_tables(const Path& path);

/// The `run.toml` of a result, in a folder or a file; nothing for anything else.
/// A format newer than this program's is an `InputError`.
std::optional<RunRecord> read_run_record(const Path& path);

/// A small text file, whatever its byte-order mark and line ends.
std::string read_text(const Path& path);

}  // namespace hitweave::io
