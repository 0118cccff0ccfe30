#include "package.hpp"

#include <nanobind/stl/filesystem.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "arrays.hpp"
#include "io/package.hpp"

namespace hitweave::python {
namespace {

nb::object formats() { return nb::module_::import_("hitweave._formats"); }

/// Runs `work` with the GIL, and turns Python's exceptions into the library's.
template <class Work>
auto in_python(Work work) {
  const nb::gil_scoped_acquire gil;
  try {
    return work();
  } catch (const nb::python_error& error) {
    const std::string message = nb::bytes(nb::str(error.value()).attr("encode")("utf-8", "replace")).c_str();
    if (error.matches(nb::module_::import_("hitweave._core").attr("InputError"))) throw InputError(message);
    throw Error(message);
  }
}

/// A Python object that any thread may drop.
using Held = std::shared_ptr<nb::object>;

Held held(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* own) {
            const nb::gil_scoped_acquire gil;
            delete own;
          }};
}

class PythonTable : public io::BlockTable {
 public:
  explicit PythonTable(nb::object table) : table_(held(std::move(table))) {
    using Described = std::vector<std::tuple<std::string, std::string, bool>>;
    for (const auto& [name, type, has_arrays] : nb::cast<Described>(table_->attr("columns"))) {
      columns.push_back({name, type_named(type)});
      is_array.push_back(has_arrays);
      if (type.empty()) unreadable.push_back(name);
    }
  }

  std::int64_t count_entries() override {
    return in_python([&] { return nb::cast<std::int64_t>(table_->attr("count_entries")()); });
  }

  void start(const std::vector<std::size_t>& wanted, std::int64_t first) override {
    blocks_ = in_python([&] { return held(table_->attr("blocks")(wanted, first)); });
  }

  std::vector<io::Block> next(std::int64_t entries) override {
    return in_python([&] {
      const nb::object next = nb::module_::import_("builtins").attr("next");
      nb::list arrays;
      const auto contents = std::make_shared<Contents>(Contents{held(arrays)});
      std::vector<io::Block> blocks;
      for (nb::object given; entries > 0 && !(given = next(*blocks_, nb::none())).is_none();
           entries -= blocks.back().entries) {
        arrays.append(given);
        io::Block block{nb::cast<std::int64_t>(given[0]),
                        nb::cast<std::int64_t>(given[1]),
                        nb::cast<double>(given[2]),
                        {},
                        contents};
        for (const nb::handle column : given[3]) block.columns.push_back(values_of(column[0], column[1], *contents));
        blocks.push_back(std::move(block));
      }
      return blocks;
    });
  }

 private:
  struct Contents {
    Held arrays;
    std::vector<std::vector<std::string>> texts = {};
  };

  static io::Block::Values values_of(nb::handle values, nb::handle offsets, Contents& contents) {
    std::span<const std::int64_t> bounds;
    if (!offsets.is_none()) {
      const auto array = nb::cast<nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>>(offsets, false);
      bounds = {array.data(), array.size()};
    }
    if (nb::isinstance<nb::list>(values)) {
      const std::vector<std::string>& texts = contents.texts.emplace_back(nb::cast<std::vector<std::string>>(values));
      return {{"", std::span(texts)}, bounds};
    }
    const auto array = nb::cast<Array>(values, false);
    return {{"", columns_of({{"", array}}).front().type, array.data(), array.size()}, bounds};
  }

  Held table_, blocks_;
};

class PythonUnpacker : public io::Unpacker {
 public:
  explicit PythonUnpacker(nb::object file) : file_(held(std::move(file))) {}

  std::size_t read(char* to, std::size_t room) override {
    return in_python([&] {
      const nb::bytes bytes(file_->attr("read")(room));
      share_read_ = nb::cast<double>(file_->attr("share_read"));
      std::copy_n(bytes.c_str(), bytes.size(), to);
      return bytes.size();
    });
  }
  [[nodiscard]] double share_read() const override { return share_read_; }

 private:
  Held file_;
  double share_read_ = 0;
};

class PythonFormat : public io::Format {
 public:
  explicit PythonFormat(nb::object writer) : writer_(held(std::move(writer))) {}
  PythonFormat(const PythonFormat&) = delete;
  PythonFormat& operator=(const PythonFormat&) = delete;
  ~PythonFormat() override {
    try {
      in_python([&] { writer_->attr("stop")(); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the output is being given up already
    }
  }

  void append(const Table& rows) override {
    in_python([&] { writer_->attr("append")(rows.name, views_of(rows, nb::handle())); });
  }

  void append_shared(const std::shared_ptr<const Table>& rows) override {
    if (tbb::this_task_arena::max_concurrency() == 1) return append(*rows);
    in_python([&] {
      const nb::capsule owner(new std::shared_ptr<const Table>(rows),
                              [](void* own) noexcept { delete static_cast<std::shared_ptr<const Table>*>(own); });
      writer_->attr("append_soon")(rows->name, views_of(*rows, owner));
    });
  }

  void finish(const std::string& run_record) override {
    in_python([&] { writer_->attr("finish")(run_record); });
  }

 private:
  static nb::dict views_of(const Table& table, nb::handle owner) {
    nb::dict columns;
    for (const Column& column : table.columns) {
      columns[nb::str(column.name().c_str())] = visit_values(column, [&]<class T>(std::span<const T> values) {
        if constexpr (std::is_arithmetic_v<T>) {
          return nb::cast(nb::ndarray<nb::numpy, const T, nb::ndim<1>>(values.data(), {values.size()}, owner),
                          nb::rv_policy::reference);
        } else {
          return nb::cast(std::vector<T>(values.begin(), values.end()));
        }
      });
    }
    return columns;
  }

  Held writer_;
};

class PythonPackage : public io::Package {
 public:
  [[nodiscard]] std::unique_ptr<io::BlockTable> open(const io::Path& file, io::FileKind kind,
                                                     const std::string& table) const override {
    return in_python(
        [&] { return std::make_unique<PythonTable>(formats().attr("BlockTable")(file, name_of(kind), table)); });
  }
  [[nodiscard]] std::unique_ptr<io::Unpacker> unpack(const io::Path& file) const override {
    return in_python([&] { return std::make_unique<PythonUnpacker>(formats().attr("Unpacker")(file)); });
  }
  [[nodiscard]] std::string run_record(const io::Path& file, io::FileKind kind) const override {
    return in_python([&] { return nb::cast<std::string>(formats().attr("run_record")(file, name_of(kind))); });
  }
  [[nodiscard]] std::vector<std::string> root_tables(const io::Path& file) const override {
    return in_python([&] { return nb::cast<std::vector<std::string>>(formats().attr("root_tables")(file)); });
  }
  [[nodiscard]] bool has_pandaroot_branch(const io::Path& file, const std::string& branch) const override {
    return in_python([&] { return nb::cast<bool>(formats().attr("has_pandaroot_branch")(file, branch)); });
  }
  [[nodiscard]] std::unique_ptr<io::Format> make_format(const io::Path& place, const std::string& shown_as,
                                                        io::FileKind kind, const std::string& ending) const override {
    return in_python([&] {
      return std::make_unique<PythonFormat>(formats().attr("Writer")(place, io::Path(shown_as), name_of(kind), ending));
    });
  }
};

}  // namespace

void lend_formats() {
  static const PythonPackage package;
  io::lend_package(package);
}

}  // namespace hitweave::python
