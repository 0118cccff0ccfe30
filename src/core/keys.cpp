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

/// Calls `fill(row, values)` for each row of the parent, with the part of `column` that belongs to that row.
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

Column repeated(const Column& key, const Column& counts, std::size_t rows, const Memory& memory) {
  Column column(key.name(), key.type(), memory);
  column.resize(rows);
  visit_values(column, [&]<class T>(std::span<T> values) {
    const std::span<const T> keys = key.values<T>();
    fill_by_parent(values, counts, [&](std::size_t row, std::span<T> own) { std::ranges::fill(own, T(keys[row])); });
  });
  return column;
}

template <class Index>
Column numbered(const std::string& name, const Column& counts, std::size_t rows, Index first, const Memory& memory) {
  Column column(name, type_of<Index>(), memory);
  column.resize(rows);
  fill_by_parent(column.values<Index>(), counts,
                 [&](std::size_t /*row*/, std::span<Index> own) { std::iota(own.begin(), own.end(), first); });
  return column;
}

std::int64_t first_of(const RowCounts& before, const Nesting& nesting) {
  return nesting.parent == "events" ? rows_in(before, nesting.count_column) : 0;
}

}  // namespace

std::int64_t rows_in(const RowCounts& counts, std::string_view count_column) {
  const auto found = counts.find(count_column);
  return found != counts.end() ? found->second : 0;
}

void add_counts_of(const Table& events, std::size_t first, std::size_t last, std::span<const ResultSpec> specs,
                   RowCounts& counts) {
  for (const Column& column : events.columns) {
    const auto is_counted = [&](const ResultSpec& spec) {
      return spec.nesting.parent == "events" && spec.nesting.count_column == column.name();
    };
    if (std::ranges::any_of(specs, is_counted)) counts[column.name()] += sum_of(column, first, last);
  }
}

Tables with_keys(Tables result, const std::vector<ResultSpec>& specs, const Table& event_keys,
                 const RowCounts* rows_before, const Memory& memory) {
  std::map<std::string, std::size_t> key_count;
  for (Table& table : result.tables) {
    const Nesting& nesting = spec_of(specs, table.name).nesting;
    std::vector<Column> keys = nesting.parent.empty() ? event_keys.columns : std::vector<Column>();
    if (!nesting.parent.empty()) {
      const Table& parent = result[nesting.parent];
      const Column& counts = parent[nesting.count_column];
      const std::size_t rows = table.rows();
      if (sum_of(counts, 0, counts.size()) != static_cast<std::int64_t>(rows))
        throw Error(counts.name() + " does not add up to the rows of " + table.name);
      for (std::size_t key = 0; key < key_count[nesting.parent]; ++key)
        keys.push_back(repeated(parent.columns[key], counts, rows, memory));
      if (const std::string& index = nesting.index_column; !index.empty())
        keys.push_back(rows_before != nullptr ? numbered(index, counts, rows, first_of(*rows_before, nesting), memory)
                                              : numbered(index, counts, rows, 0, memory));
    }
    key_count[table.name] = keys.size() + (nesting.first_column_is_key ? 1 : 0);
    table.columns.insert(table.columns.begin(), std::move_iterator(keys.begin()), std::move_iterator(keys.end()));
  }
  return result;
}

std::int64_t sum_of(const Column& counts, std::size_t first, std::size_t last) {
  return visit_values(counts, [&]<class T>(std::span<const T> values) -> std::int64_t {
    if constexpr (std::is_integral_v<T>)
      return std::accumulate(values.data() + first, values.data() + last, std::int64_t{0});
    throw Error(counts.name() + " holds no counts");
  });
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
    if (column.name().ends_with("status")) {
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
