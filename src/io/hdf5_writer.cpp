#include "io/hdf5_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/hdf5_handle.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {
namespace {

class Hdf5Format : public Format {
 public:
  Hdf5Format(const Path& path, std::string shown_as) : shown_as_(std::move(shown_as)) {
    const Hdf5Lock lock;
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // The 1.8 layout has checksums on its metadata, and every reader in use opens it.
    checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    file_ = Handle(checked(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access)));
  }

  void append(const Table& rows) override {
    if (!tables_.contains(rows.name)) create(rows);
    Stored& table = tables_[rows.name];
    for (std::size_t i = 0; i < rows.columns.size() && rows.rows() > 0; ++i)
      append_column(table.columns[i], table.rows, rows.columns[i]);
    table.rows += rows.rows();
  }

  void finish(const std::string& run_record) override {
    const Hdf5Lock lock;
    const char* text = run_record.c_str();
    const int version = kFormatVersion;
    set_attribute(kRunRecordName, Type::text, static_cast<const void*>(&text));
    set_attribute("format_version", Type::int32, &version);
    checked(H5Fflush(file_, H5F_SCOPE_LOCAL));
    tables_.clear();
    checked(H5Fclose(file_.release()));
  }

 private:
  struct Stored {
    std::vector<Handle> columns;
    hsize_t rows = 0;
  };

  template <class Status>
  Status checked(Status status) const {
    if (status < 0) throw_write_error(shown_as_);
    return status;
  }

  void create(const Table& first_rows) {
    const Hdf5Lock lock;
    const Handle in_order(H5Pcreate(H5P_GROUP_CREATE));
    checked(H5Pset_link_creation_order(in_order, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    const Handle group(checked(H5Gcreate2(file_, first_rows.name.c_str(), H5P_DEFAULT, in_order, H5P_DEFAULT)));
    const hsize_t empty = 0;
    const hsize_t unlimited = H5S_UNLIMITED;
    const hsize_t chunk = std::clamp<hsize_t>(first_rows.rows(), 1 << 9, 1 << 15);
    for (const Column& column : first_rows.columns) {
      if (column.name().find('/') != std::string::npos) {
        throw InputError(fmt::format("HDF5 cannot have a column named {}, because of the slash", shown(column.name())));
      }
      const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
      checked(H5Pset_chunk(layout, 1, &chunk));
      if (column.type() != Type::text) checked(H5Pset_fletcher32(layout));
      tables_[first_rows.name].columns.emplace_back(
          checked(H5Dcreate2(group, column.name().c_str(), hdf5_type(column.type()),
                             Handle(H5Screate_simple(1, &empty, &unlimited)), H5P_DEFAULT, layout, H5P_DEFAULT)));
    }
  }

  void append_column(hid_t dataset, hsize_t rows_before, const Column& column) const {
    std::vector<const char*> texts;
    if (column.type() == Type::text) {
      for (const std::string& text : column.values<std::string>()) texts.push_back(text.c_str());
    }
    const Hdf5Lock lock;
    const hsize_t count = column.size();
    const hsize_t total = rows_before + count;
    checked(H5Dset_extent(dataset, &total));
    const Handle in_file(H5Dget_space(dataset));
    checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &rows_before, nullptr, &count, nullptr));
    checked(H5Dwrite(dataset, hdf5_type(column.type()), Handle(H5Screate_simple(1, &count, nullptr)), in_file,
                     H5P_DEFAULT, texts.empty() ? column.data() : static_cast<const void*>(texts.data())));
  }

  void set_attribute(const char* name, Type type, const void* value) const {
    const Handle stored = hdf5_type(type);
    const Handle attribute(
        checked(H5Acreate2(file_, name, stored, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT)));
    checked(H5Awrite(attribute, stored, value));
  }

  std::string shown_as_;
  Handle file_;
  std::map<std::string, Stored> tables_;
};

}  // namespace

void skip_hdf5_cleanup_at_exit() { H5dont_atexit(); }

std::unique_ptr<Format> make_hdf5_format(const Path& file, const std::string& shown_as) {
  return std::make_unique<Hdf5Format>(file, shown_as);
}

}  // namespace hitweave::io
