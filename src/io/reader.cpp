#include "io/reader.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>

#include "core/stop.hpp"
#include "hitweave/error.hpp"
#include "io/csv_reader.hpp"
#include "io/hdf5_reader.hpp"
#include "io/line_reader.hpp"
#include "io/root_files.hpp"
#include "io/run_record.hpp"
#include "io/staging.hpp"

namespace hitweave::io {
namespace {

namespace fs = std::filesystem;

bool is_folder(const Path& path) {
  std::error_code unreadable;  // opening the path then gives the reason
  return fs::is_directory(path, unreadable);
}

/// A CSV table that stops at the end of a row looks whole. Its run record is written last.
void refuse_unfinished(const Path& path) {
  for (const Path& own : {path, path.parent_path()}) {
    std::error_code unreadable;
    if ((is_staged(own) && !fs::exists(own / kRunRecordName)) ||
        (own == path && fs::exists(own / kArrivingName, unreadable)))
      throw InputError(fmt::format("{} is the unfinished output of a job that was killed or still runs", own.string()));
  }
}

}  // namespace

void require_existing(const Path& path) {
  if (std::error_code cause; !fs::exists(fs::status(path, cause)))
    throw InputError(fmt::format("cannot read {}: {}", path.string(), cause.message()));
}

Path csv_in(const Path& folder, const std::string& table) {
  for (const char* ending : {".csv", ".csv.gz"}) {
    if (fs::exists(folder / (table + ending))) return folder / (table + ending);
  }
  return {};
}

bool has_table(const Path& path, const std::string& table) {
  if (is_folder(path)) return !csv_in(path, table).empty();
  const std::optional<RunRecord> record = read_run_record(path);
  return record ? record->tables.contains(table) : table == "hits";
}

Path file_of_table(const Path& path, const std::string& table) {
  if (!is_folder(path)) return path;
  if (table.empty()) throw InputError(fmt::format("{} is a folder, not a file", path.string()));
  if (Path file = csv_in(path, table); !file.empty()) return file;
  throw InputError(fmt::format("{0} has no {1}.csv or {1}.csv.gz", path.string(), table));
}

bool is_root(const Path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return false;
  std::string start(5, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == std::string_view("root\0", 5);
}

std::unique_ptr<TableReader> open_table_as_one_of(const Path& path, const std::string& table,
                                                  std::span<const Schema> schemas) {
  const std::optional<RunRecord> record = read_run_record(path);
  if (is_root(path)) return open_root_table(path, table, schemas);
  if (is_hdf5(path)) return open_hdf5_table(path, table, schemas);
  return open_csv(file_of_table(path, table), schemas, record.value_or(RunRecord()).column_types(table));
}

std::unique_ptr<TableReader> open_table(const Path& path, const std::string& table, const Schema& schema) {
  return open_table_as_one_of(path, table, {&schema, 1});
}

Table read_rest(TableReader& reader, std::string_view origin, std::size_t max_rows) {
  Table whole = reader.shape();
  Table piece = reader.shape();
  while (const std::size_t rows = reader.read(piece, 1 << 16)) {
    stop_if_asked();
    if (whole.rows() + rows > max_rows)
      throw InputError(fmt::format("{} has more than {} rows, which is the limit", origin, max_rows));
    for (std::size_t i = 0; i < piece.columns.size(); ++i) whole.columns[i].append(piece.columns[i], 0, rows);
  }
  return whole;
}

Table read_table(const Path& path, const std::string& table, const Schema& schema, std::size_t max_rows) {
  return {table, read_rest(*open_table(path, table, schema), path.string(), max_rows).columns};
}

std::vector<std::string> list_tables(const Path& path) {
  refuse_unfinished(path);
  if (is_root(path)) return list_root_tables(path);
  if (is_hdf5(path)) return list_hdf5_tables(path);
  if (!is_folder(path)) return {csv_stem(path)};
  std::set<std::string> names = read_run_record(path).value_or(RunRecord()).table_names();
  if (names.empty()) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (has_csv_ending(entry.path())) names.insert(csv_stem(entry.path()));
    }
  }
  if (names.empty()) throw InputError(fmt::format("{} holds no CSV tables", path.string()));
  return {names.begin(), names.end()};
}

std::optional<RunRecord> read_run_record(const Path& path) {
  refuse_unfinished(path);
  std::string record;
  if (is_root(path)) record = read_root_run_record(path);
  if (is_hdf5(path)) record = read_hdf5_run_record(path);
  if (is_folder(path) && fs::exists(path / kRunRecordName)) record = read_text(path / kRunRecordName);
  return RunRecord::from_toml(record, path.string());
}

std::string read_text(const Path& path) {
  constexpr std::size_t kLargest = 16 << 20;
  LineReader lines(path);
  std::string text;
  for (std::string_view line; lines.next(line);) {
    text.append(line).push_back('\n');
    if (text.size() > kLargest) throw InputError(fmt::format("{} is too large for a settings file", path.string()));
  }
  return text;
}

}  // namespace hitweave::io
