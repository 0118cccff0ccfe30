#include "io/writer.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/csv_writer.hpp"
#include "io/hdf5_writer.hpp"
#include "io/output_name.hpp"
#include "io/package.hpp"
#include "io/root_files.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {

Output::Output(const Path& path, const OutputOptions& options) {
  const Ending ending = ending_of(path);
  const bool is_one_table = options.claim.tables.size() == 1;
  if (ending == Ending::hdf5 || ending == Ending::root) {
    staging_ = std::make_unique<Staging>(path, options.claim);
    format_ = (ending == Ending::hdf5 ? make_hdf5_format : make_root_format)(staging_->path(), path.string());
  } else if (ending == Ending::columnar) {
    const std::string own = columnar_ending_of(path);
    const FileKind kind = kind_by_ending("table" + own);
    const Package& package = package_for(path, kind);
    std::set<std::string> names;
    for (const std::string& table : options.claim.tables) names.insert(table + own);
    staging_ = is_one_table ? std::make_unique<Staging>(path, options.claim)
                            : std::make_unique<Staging>(path, names, options.claim);
    format_ = package.make_format(staging_->path(), path.string(), kind, is_one_table ? "" : own);
  } else if (ending == Ending::none && !options.single_file) {
    std::set<std::string> names = options.other_files;
    for (const std::string& table : options.claim.tables) names.insert(table + (options.gzip ? ".csv.gz" : ".csv"));
    staging_ = std::make_unique<Staging>(path, names, options.claim);
    format_ = make_csv_folder_format(staging_->path(), path.string(), options.gzip);
  } else if (is_one_table && (ending == Ending::none || ending == Ending::csv || ending == Ending::text)) {
    staging_ = std::make_unique<Staging>(path, options.claim);
    format_ = make_csv_file_format(staging_->path(), path.string(), lower_case(path.extension().string()) == ".gz");
    has_room_for_record_ = false;
  } else {
    refuse_ending(path,
                  is_one_table
                      ? "a .csv, .csv.gz, .h5, .root, .parquet or .arrow file"
                      : "an .h5 or .root file, or a folder of CSV, Parquet or Arrow files, as it has several tables");
  }
}

void Output::count(const Table& rows) {
  if (rows.name.find('/') != std::string::npos)
    throw InputError(fmt::format("{} cannot name a table", shown(rows.name)));
  written_.count(rows);
}

void Output::append_shared(const std::shared_ptr<const Table>& rows) {
  count(*rows);
  format_->append_shared(rows);
  staging_->start_flush();
}

void Output::append(const Table& rows) {
  count(rows);
  format_->append(rows);
  staging_->start_flush();
}

void Output::add_file(const std::string& name, const std::string& text) {
  if (!(std::ofstream(staging_->path() / name, std::ios::binary) << text).flush())
    throw Error(fmt::format("cannot write {}: {}", name, std::generic_category().message(errno)));
}

void Output::commit(RunRecord record) {
  record.written_by = staging_->claim().writer;
  record.tables = written_.tables;
  // A copy keeps the counts of the original, so that it shows if that was cut short.
  record.rows.merge(written_.rows);
  format_->finish(record.to_toml());
  if (!has_room_for_record_) mark_written(staging_->path(), record.written_by);
  staging_->commit();
}

}  // namespace hitweave::io
