#include "io/writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/csv_writer.hpp"
#include "io/hdf5_writer.hpp"
#include "io/root_files.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {
namespace {

bool names_hdf5(const Path& path) { return path.extension() == ".h5" || path.extension() == ".hdf5"; }
bool names_root(const Path& path) { return path.extension() == ".root"; }

}  // namespace

Output::Output(const Path& path, const OutputOptions& options)
    : staging_(path, !names_hdf5(path) && !names_root(path) && !options.single_file, options.inputs) {
  if (names_hdf5(path)) {
    format_ = make_hdf5_format(staging_.path(), path.string());
  } else if (names_root(path)) {
    format_ = make_root_format(staging_.path(), path.string());
  } else if (options.single_file) {
    format_ = make_csv_file_format(staging_.path(), path.string(), path.extension() == ".gz");
  } else {
    format_ = make_csv_folder_format(staging_.path(), path.string(), options.gzip);
  }
}

void Output::append(const Table& rows) {
  if (std::none_of(shapes_.begin(), shapes_.end(), [&](const Table& shape) { return shape.name == rows.name; })) {
    Table& shape = shapes_.emplace_back(Table{rows.name, {}});
    for (const Column& column : rows.columns) shape.columns.emplace_back(column.name(), column.type());
    if (rows.name.find('/') != std::string::npos)
      throw InputError(fmt::format("{} cannot name a table", shown(rows.name)));
  }
  format_->append(rows);
  staging_.start_flush();
}

void Output::commit(const std::string& run_record) {
  std::sort(shapes_.begin(), shapes_.end(), [](const Table& a, const Table& b) { return a.name < b.name; });
  format_->finish(with_tables(run_record, shapes_));
  staging_.commit();
}

}  // namespace hitweave::io
