#include "io/reader.hpp"

#include <fmt/format.h>

#include <set>

#include "core/stop.hpp"
#include "hitweave/error.hpp"
#include "io/block_readers.hpp"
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

Path table_in_folder(const Path& folder, const std::string& table) {
  const std::string own = columnar_ending_of(folder);
  if (!own.empty() && fs::exists(folder / (table + own))) return folder / (table + own);
  for (const std::string_view ending : kTableEndings) {
    if (Path file = folder / (table + std::string(ending)); fs::exists(file)) return file;
  }
  return {};
}

bool has_table(const Path& path, const std::string& table) {
  if (is_folder(path)) return !table_in_folder(path, table).empty();
  const std::optional<RunRecord> record = read_run_record(path);
  return record ? record->tables.contains(table) : table == "hits";
}

Path file_of_table(const Path& path, const std::string& table) {
  if (!is_folder(path)) return path;
  if (table.empty()) throw InputError(fmt::format("{} is a folder, not a file", path.string()));
  if (Path file = table_in_folder(path, table); !file.empty()) return file;
  throw InputError(
      fmt::format("{0} has no {1}.csv or {1}.csv.gz, nor that table as Parquet or Arrow", path.string(), table));
}

std::unique_ptr<TableReader> open_table_as_one_of(const Path& path, const std::string& table,
                                                  std::span<const Schema> schemas) {
  const std::optional<RunRecord> record = read_run_record(path);
  const Path file = file_of_table(path, table);
  const FileKind kind = kind_of(file);
  if (kind == FileKind::root) return open_root_table(file, table, schemas);
  if (kind == FileKind::hdf5) return open_hdf5_table(file, table, schemas);
  if (is_columnar(kind)) return open_block_table(file, kind, table, schemas);
  return open_csv(ByteReader(file), schemas, record.value_or(RunRecord()).column_types(table));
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
  std::set<std::string> names = read_run_record(path).value_or(RunRecord()).table_names();
  if (!is_folder(path)) return {names.size() == 1 ? *names.begin() : table_name_of(path)};
  // Files of other formats beside CSV tables are mostly copies of those.
  for (const bool is_csv_only : {true, false}) {
    if (!names.empty()) break;
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (is_csv_only ? has_csv_ending(entry.path()) : !table_ending_of(entry.path()).empty())
        names.insert(table_name_of(entry.path()));
    }
  }
  if (names.empty()) throw InputError(fmt::format("{} holds no CSV tables, nor Parquet or Arrow ones", path.string()));
  return {names.begin(), names.end()};
}

std::optional<RunRecord> read_run_record(const Path& path) {
  refuse_unfinished(path);
  std::string record;
  const FileKind kind = kind_of(path);
  if (kind == FileKind::root) record = read_root_run_record(path);
  if (kind == FileKind::hdf5) record = read_hdf5_run_record(path);
  if (is_columnar(kind)) record = package_for(path, kind).run_record(path, kind);
  if (is_folder(path) && fs::exists(path / kRunRecordName)) record = read_text(path / kRunRecordName);
  return RunRecord::from_toml(record, path.string());
}

std::string read_text(const Path& path) {
  constexpr std::size_t kLargest = 16 << 20;
  LineReader lines{ByteReader(path)};
  std::string text;
  for (std::string_view line; lines.next(line);) {
    text.append(line).push_back('\n');
    if (text.size() > kLargest) throw InputError(fmt::format("{} is too large for a settings file", path.string()));
  }
  return text;
}

}  // namespace hitweave::io
