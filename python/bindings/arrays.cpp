#include "arrays.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/stop.hpp"

namespace hitweave::python {
namespace {

template <class... Numbers, class Visit>
bool visit_as_one_of(const Array& array, Visit visit) {
  const auto attempt = [&]<class T>(const T* values) {
    if (array.dtype() == nb::dtype<T>()) visit(std::span(values, array.size()));
    return array.dtype() == nb::dtype<T>();
  };
  return (attempt(static_cast<const Numbers*>(array.data())) || ...);
}

template <class Visit>
void visit_array(const std::string& name, const Array& array, Visit visit) {
  if (!visit_as_one_of<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                       std::int64_t, std::uint64_t, float, double>(array, visit))
    throw InputError(fmt::format("column {} must hold numbers", name));
}

Type type_for(const std::string& name, const Array& array) {
  Type type = Type::text;
  visit_array(name, array, [&]<class T>(std::span<const T> /*values*/) { type = type_of<T>(); });
  return type;
}

}  // namespace

std::vector<io::FileColumn> columns_of(const Arrays& arrays) {
  std::vector<io::FileColumn> columns;
  for (const auto& [name, array] : arrays) {
    // No column is of uint64.
    const Type type = type_for(name, array);
    columns.push_back({name, type == Type::text ? Type::int64 : type});
  }
  return columns;
}

bool fits_as_it_is(const io::Binding& binding, const Array& array) {
  return binding.factor == 1 && type_for(binding.spec.name, array) == binding.spec.type;
}

void convert(const io::Binding& binding, const Array& array, Column& column, int threads) {
  constexpr std::size_t kRowsPerTask = 1 << 16;
  column.resize(0);
  column.resize(array.size());
  const auto convert_rows = [&](const tbb::blocked_range<std::size_t>& rows) {
    visit_array(binding.spec.name, array, [&](auto from) {
      visit_values(column, [&](auto to) {
        for (std::size_t row = rows.begin(); row < rows.end(); ++row) {
          if (io::convert_number(binding, from[row], to[row])) continue;
          throw InputError(fmt::format("row {} of column {} is {}, {}", row, binding.spec.name, +from[row],
                                       io::why_unfit(binding, static_cast<double>(from[row]))));
        }
      });
    });
  };
  const tbb::blocked_range<std::size_t> all(0, array.size(), kRowsPerTask);
  if (array.size() > 0 && fits_as_it_is(binding, array)) {
    std::memcpy(column.data(), array.data(), array.nbytes());
  } else if (threads > 1 && all.is_divisible()) {
    tbb::task_arena(threads).execute([&] { tbb::parallel_for(all, convert_rows); });
  } else {
    convert_rows(all);
  }
}

Table table_from(const std::string& name, const Arrays& arrays, const Schema& schema) {
  std::vector<io::Binding> bindings;
  const std::vector<io::FileColumn> columns = columns_of(arrays);
  if (!schema.empty()) bindings = io::bind_all_columns(columns, {&schema, 1}, name);
  for (std::size_t i = 0; schema.empty() && i < columns.size(); ++i)
    bindings.push_back({{columns[i].name, columns[i].type}, i});
  Table table = io::shape_of(bindings);
  table.name = name;
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    stop_if_asked();
    convert(bindings[i], arrays[bindings[i].source].second, table.columns[i]);
    if (table.columns[i].size() != table.rows())
      throw InputError(fmt::format("the columns of {} differ in length", name));
  }
  return table;
}

nb::dict to_python(const std::shared_ptr<Tables>& tables) {
  const nb::capsule owner(new std::shared_ptr<Tables>(tables),
                          [](void* own) noexcept { delete static_cast<std::shared_ptr<Tables>*>(own); });
  nb::dict all;
  for (Table& table : tables->tables) {
    nb::dict columns;
    for (Column& column : table.columns) {
      columns[nb::str(column.name().c_str())] = visit_values(column, [&]<class T>(std::span<T> values) {
        if constexpr (std::is_arithmetic_v<T>) {
          return nb::cast(nb::ndarray<nb::numpy, T, nb::ndim<1>>(values.data(), {values.size()}, owner));
        } else {
          return nb::module_::import_("numpy").attr("array")(std::vector<T>(values.begin(), values.end()), "O");
        }
      });
    }
    all[nb::str(table.name.c_str())] = columns;
  }
  return all;
}

nb::dict to_python(Tables tables) { return to_python(std::make_shared<Tables>(std::move(tables))); }

}  // namespace hitweave::python
