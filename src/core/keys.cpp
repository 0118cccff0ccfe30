#include "core/keys.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "core/visit.hpp"
#include "hitweave/error.hpp"

namespace hitweave {
namespace {

/// Calls `fill(row, values)` for each row of the parent, with the part of `column` that hangs under it.
template <class T, class Fill>
void fill_by_parent(std::span<T> column, const Column& counts, Fill fill) {
  visit_values(counts, [&]<class Count>(std::span<const Count> sizes) {
    if constexpr (std::is_integral_v<Count>) {
      T* next = column.data();
      for (std::size_t row = 0; row < sizes.size(); next += sizes[row++]) fill(row, std::span<T>(next, sizes[row]));
    } else {
      throw Error(counts.name() + " holds no counts");
    }
  });
}

/// Builds a table in the memory of an earlier one.
class TableBuilder {
 public:
  TableBuilder(Table& table, std::size_t rows) : table_(table), spare_(std::exchange(table.columns, {})), rows_(rows) {}

  void copy(const Column& column) { add(column.name(), column.type(), 0).append(column, 0, column.size()); }

  void repeat(const Column& key, const Column& counts) {
    visit_values(add(key.name(), key.type(), rows_), [&]<class T>(std::span<T> values) {
      const std::span<const T> keys = key.values<T>();
      fill_by_parent(values, counts, [&](std::size_t row, std::span<T> own) { std::ranges::fill(own, T(keys[row])); });
    });
  }

  template <class Index>
  void number(const std::string& name, const Column& counts, Index first) {
    fill_by_parent(add(name, type_of<Index>(), rows_).template values<Index>(), counts,
                   [&](std::size_t /*row*/, std::span<Index> own) { std::iota(own.begin(), own.end(), first); });
  }

 private:
  Column& add(const std::string& name, Type type, std::size_t rows) {
    const std::size_t place = table_.columns.size();
    const bool is_spare = place < spare_.size() && spare_[place].name() == name && spare_[place].type() == type;
    Column& column = table_.columns.emplace_back(is_spare ? std::move(spare_[place]) : Column(name, type));
    column.resize(0);
    column.resize(rows);
    return column;
  }

  Table& table_;
  std::vector<Column> spare_;
  std::size_t rows_;
};

}  // namespace

Tables with_keys(const Tables& result, const std::vector<ResultSpec>& specs, const Table& event_keys,
                 std::optional<std::int64_t> rows_before, Tables spare) {
  Tables keyed = std::move(spare);
  keyed.tables.resize(specs.size());
  std::map<std::string, std::size_t> key_count;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const Table& source = result[specs[i].columns.name];
    const Nesting& nesting = specs[i].nesting;
    Table& table = keyed.tables[i];
    table.name = source.name;
    TableBuilder builder(table, source.rows());
    if (nesting.parent.empty()) {
      for (const Column& key : event_keys.columns) builder.copy(key);
    } else {
      const Table& parent = keyed[nesting.parent];
      const Column& counts = parent[nesting.count_column];
      for (std::size_t key = 0; key < key_count[nesting.parent]; ++key) builder.repeat(parent.columns[key], counts);
      if (!nesting.index_column.empty() && rows_before) builder.number(nesting.index_column, counts, *rows_before);
      if (!nesting.index_column.empty() && !rows_before) builder.number(nesting.index_column, counts, 0);
    }
    key_count[table.name] = table.columns.size() + (nesting.first_column_is_key ? 1 : 0);
    for (const Column& column : source.columns) builder.copy(column);
  }
  return keyed;
}

void append_rows(Tables& tables, const Tables& more) {
  if (tables.tables.empty()) {
    tables = more;
    return;
  }
  for (Table& table : tables.tables) {
    const Table& rows = more[table.name];
    for (Column& column : table.columns) column.append(rows[column.name()], 0, rows.rows());
  }
}

void sum_into_one_row(Table& events) {
  for (Column& column : events.columns) {
    if (column.name() == "status") {
      const auto bits = column.values<std::uint32_t>();
      const std::uint32_t all = std::reduce(bits.begin(), bits.end(), 0U, std::bit_or());
      column.resize(0);
      column.push_back(all);
    } else {
      const auto counts = column.values<std::int64_t>();
      const std::int64_t all = std::reduce(counts.begin(), counts.end());
      column.resize(0);
      column.push_back(all);
    }
  }
}

}  // namespace hitweave
