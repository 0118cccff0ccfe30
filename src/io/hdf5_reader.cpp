#include "io/hdf5_reader.hpp"

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <future>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/block_readers.hpp"
#include "io/columns.hpp"
#include "io/hdf5_file.hpp"
#include "io/hdf5_storage.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {
namespace {

/// A dataset, or one member of a dataset's records.
struct Source {
  std::string name;
  Handle dataset, stored_type;
  bool is_member;
  Type type;
  hsize_t rows;
  bool may_clip;  // HDF5 turns an unsigned number that is too large into the largest signed one
};

/// The column type that holds a stored type without loss, if there is one.
std::optional<Type> type_for(hid_t stored) {
  const std::size_t bytes = H5Tget_size(stored);
  const bool is_signed = H5Tget_sign(stored) != H5T_SGN_NONE;
  switch (H5Tget_class(stored)) {
    case H5T_FLOAT:
      return bytes <= 4 ? Type::float32 : Type::float64;
    case H5T_STRING:
      return Type::text;
    case H5T_INTEGER:
    case H5T_ENUM:
      if (bytes == 1) return is_signed ? Type::int8 : Type::uint8;
      if (bytes == 2) return is_signed ? Type::int16 : Type::uint16;
      if (bytes == 4) return is_signed ? Type::int32 : Type::uint32;
      return Type::int64;
    default:
      return std::nullopt;
  }
}

class Hdf5Reader : public TableReader {
 public:
  Hdf5Reader(Hdf5File file, const std::string& name, std::span<const Schema> schemas) : file_(std::move(file)) {
    const bool reads_all = schemas.front().empty();
    add_sources(name, reads_all);
    origin_ = fmt::format("{}, table {}", file_.name(), shown(name));

    std::vector<FileColumn> columns;
    for (const Source& source : sources_) columns.push_back({source.name, source.type});
    if (!reads_all) bindings_ = bind_all_columns(columns, schemas, origin_);
    for (std::size_t i = 0; reads_all && i < sources_.size(); ++i)
      bindings_.push_back({{columns[i].name, columns[i].type}, i});
    shape_ = shape_of(bindings_);
    for (const Binding& binding : bindings_) {
      const Source& source = sources_[binding.source];
      rows_ = sources_[bindings_.front().source].rows;
      if (source.rows != rows_)
        throw InputError(
            fmt::format("{}: column {} has {} rows, and others {}", origin_, source.name, source.rows, rows_));
      check_storage(source.dataset, fmt::format("{}: {}", origin_, shown(source.name)));
      if (source.type == Type::text && binding.spec.type != Type::text) {
        throw InputError(fmt::format("{}: column {} holds text, not numbers", origin_, source.name));
      }
    }
  }

  [[nodiscard]] bool has_all_filters() const {
    return std::ranges::all_of(bindings_, [&](const Binding& binding) {
      return H5Pall_filters_avail(Handle(H5Dget_create_plist(sources_[binding.source].dataset))) != 0;
    });
  }

  std::size_t read(Table& table, std::size_t max_rows) override {
    given_ = rows_after(given_, max_rows);
    if (ahead_.valid() && reading_.count == given_.count) {
      ahead_.get();
      std::swap(table.columns, ahead_rows_.columns);
    } else {
      ahead_ = {};
      reading_ = given_;
      read_rows(table);
    }
    // HDF5 runs on one thread at a time, which limits a large job. So the next rows are read ahead while these are
    // being used.
    constexpr std::size_t kManyRows = 1 << 17;
    constexpr int kEnoughThreads = 4;
    if (given_.count >= kManyRows && tbb::this_task_arena::max_concurrency() >= kEnoughThreads) {
      reading_ = rows_after(given_, max_rows);
      if (ahead_rows_.columns.empty()) ahead_rows_ = shape_;
      ahead_ = std::async(std::launch::async, [this] { read_rows(ahead_rows_); });
    }
    return given_.count;
  }

  [[nodiscard]] std::string where(std::size_t row) const override { return where_row(given_.first + row); }
  [[nodiscard]] double share_read() const override {
    return static_cast<double>(given_.first + given_.count) / static_cast<double>(std::max<hsize_t>(rows_, 1));
  }

 private:
  struct Rows {
    hsize_t first = 0, count = 0;
  };

  [[nodiscard]] Rows rows_after(Rows last, std::size_t most) const {
    return {last.first + last.count, std::min<hsize_t>(most, rows_ - last.first - last.count)};
  }

  [[nodiscard]] std::string where_row(hsize_t row) const { return fmt::format("{}, row {}", origin_, row); }

  void read_rows(Table& table) const {
    table.resize(reading_.count);
    for (std::size_t i = 0; i < bindings_.size() && reading_.count > 0; ++i) {
      const Binding& binding = bindings_[i];
      const Source& source = sources_[binding.source];
      Column& column = table.columns[i];
      if (source.type == Type::text) {
        read_texts(source, column);
      } else if (source.type == column.type() && !source.may_clip && binding.factor == 1) {
        read_numbers(source, source.type, column.data());
      } else if (is_integer(source.type)) {
        read_converted<std::int64_t>(source, binding, column);
      } else {
        read_converted<double>(source, binding, column);
      }
    }
  }

  /// With `all`, what cannot be a column is an error, so that nothing is dropped unnoticed.
  void add_sources(const std::string& table, bool all) {
    const Handle object = file_.open(file_.root(), table);
    const auto add = [&](const std::string& name, Handle dataset, Handle stored, bool is_member) {
      const Handle space(file_.checked(H5Dget_space(dataset)));
      const std::optional<Type> type = type_for(stored);
      hsize_t rows = 0;
      if (!type || H5Sget_simple_extent_ndims(space) != 1) {
        if (all)
          throw InputError(fmt::format("{}: {} is not a plain column of numbers or text", file_.name(), shown(name)));
        return;
      }
      H5Sget_simple_extent_dims(space, &rows, nullptr);
      const bool may_clip = type == Type::int64 && H5Tget_sign(stored) == H5T_SGN_NONE;
      sources_.push_back({name, std::move(dataset), std::move(stored), is_member, *type, rows, may_clip});
    };
    if (Hdf5File::holds_records(object)) {
      const Handle record(H5Dget_type(object));
      for (unsigned i = 0; i < static_cast<unsigned>(file_.checked(H5Tget_nmembers(record))); ++i) {
        const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(record, i), H5free_memory);
        add(name.get(), file_.open(file_.root(), table), Handle(H5Tget_member_type(record, i)), true);
      }
      return;
    }
    for (const std::string& name : file_.children(object)) {
      Handle child = file_.open(object, name);
      if (H5Iget_type(child) != H5I_DATASET || (table == "/" && Hdf5File::holds_records(child))) continue;
      Handle stored(file_.checked(H5Dget_type(child)));
      add(name, std::move(child), std::move(stored), false);
    }
  }

  void read_values(const Source& source, hid_t type, void* to) const {
    Handle record;
    if (source.is_member) {
      record = Handle(H5Tcreate(H5T_COMPOUND, H5Tget_size(type)));
      file_.checked(H5Tinsert(record, source.name.c_str(), 0, type));
    }
    const Handle in_file(H5Dget_space(source.dataset));
    file_.checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &reading_.first, nullptr, &reading_.count, nullptr));
    const Handle in_memory(H5Screate_simple(1, &reading_.count, nullptr));
    file_.checked(H5Dread(source.dataset, source.is_member ? record : type, in_memory, in_file, H5P_DEFAULT, to));
  }

  void read_numbers(const Source& source, Type type, void* to) const {
    const Hdf5Lock lock;
    read_values(source, hdf5_type(type), to);
  }

  template <class Number>
  void read_converted(const Source& source, const Binding& binding, Column& column) const {
    std::vector<Number> values(reading_.count);
    read_numbers(source, type_of<Number>(), values.data());
    const bool may_clip = source.may_clip && !binding.spec.lenient;
    visit_values(column, [&]<class T>(std::span<T> stored) {
      for (std::size_t row = 0; row < values.size(); ++row) {
        const bool is_clipped = may_clip && values[row] == std::numeric_limits<Number>::max();
        if (convert_number(binding, values[row], stored[row]) && !is_clipped) continue;
        throw InputError(fmt::format("{}: {} is {}, {}", where_row(reading_.first + row), binding.spec.name,
                                     values[row], why_unfit(binding, static_cast<double>(values[row]))));
      }
    });
  }

  void read_texts(const Source& source, Column& column) const {
    const Hdf5Lock lock;
    const std::span<std::string> texts = column.values<std::string>();
    if (H5Tis_variable_str(source.stored_type) > 0) {
      std::vector<char*> pointers(reading_.count);
      read_values(source, source.stored_type, pointers.data());
      for (std::size_t row = 0; row < pointers.size(); ++row) {
        texts[row] = pointers[row] != nullptr ? pointers[row] : "";
        H5free_memory(pointers[row]);
      }
      return;
    }
    constexpr std::size_t kWidest = 4096;
    const std::size_t width = H5Tget_size(source.stored_type);
    if (width > kWidest)
      throw InputError(fmt::format("{}: the texts in {} are longer than {} bytes", origin_, source.name, kWidest));
    std::string padded(reading_.count * width, '\0');
    read_values(source, source.stored_type, padded.data());
    for (std::size_t row = 0; row < texts.size(); ++row) {
      texts[row] = padded.substr(row * width, width);
      texts[row].resize(std::min(texts[row].find('\0'), width));
    }
  }

  Hdf5File file_;
  std::string origin_;
  std::vector<Source> sources_;
  std::vector<Binding> bindings_;
  hsize_t rows_ = 0;
  Rows given_, reading_;
  Table ahead_rows_;
  std::future<void> ahead_;  // declared last, so that it ends before anything that it uses
};

}  // namespace

std::unique_ptr<TableReader> open_hdf5_table(const Path& path, const std::string& table,
                                             std::span<const Schema> schemas) {
  std::string found;
  {
    const Hdf5Lock lock;
    Hdf5File file(path);
    found = file.find_table(table);
    if (!file.is_from_pandas(found)) {
      auto reader = std::make_unique<Hdf5Reader>(std::move(file), found, schemas);
      if (reader->has_all_filters()) return reader;
    }
  }
  return open_block_table(path, FileKind::hdf5, found, schemas);
}

std::vector<std::string> list_hdf5_tables(const Path& path) {
  const Hdf5Lock lock;
  const std::vector<std::string> tables = Hdf5File(path).table_names();
  return tables.empty() ? std::vector{path.stem().string()} : tables;
}

std::vector<std::string> list_hdf5_objects(const Path& path) {
  const Hdf5Lock lock;
  const Hdf5File file(path);
  return file.children(file.root());
}

std::string read_hdf5_run_record(const Path& path) {
  const Hdf5Lock lock;
  const Hdf5File file(path);
  const Handle root = file.root();
  if (file.checked(H5Aexists(root, kRunRecordName)) == 0) return "";
  const Handle attribute(file.checked(H5Aopen(root, kRunRecordName, H5P_DEFAULT)));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return "";
  char* text = nullptr;
  file.checked(H5Aread(attribute, hdf5_type(Type::text), static_cast<void*>(&text)));
  const std::unique_ptr<char, herr_t (*)(void*)> owned(text, H5free_memory);
  return text != nullptr ? text : "";
}

}  // namespace hitweave::io
