#include "core/keys.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "core/visit.hpp"

namespace hitweave {
namespace {

std::vector<std::size_t> counts_of(const Column& column) {
  std::vector<std::size_t> counts(column.size());
  for (std::size_t row = 0; row < counts.size(); ++row) counts[row] = static_cast<std::size_t>(column.number(row));
  return counts;
}

Column repeated(const Column& key, const std::vector<std::size_t>& counts, std::size_t rows) {
  Column column(key.name(), key.type());
  column.resize(rows);
  visit_values(column, [&]<class T>(std::span<T> values) {
    const std::span<const T> keys = key.values<T>();
    auto next = values.begin();
    for (std::size_t i = 0; i < counts.size(); ++i) next = std::fill_n(next, counts[i], keys[i]);
  });
  return column;
}

template <class Index>
Column numbered(const std::string& name, const std::vector<std::size_t>& counts, std::size_t rows, Index first) {
  Column column(name, type_of<Index>());
  column.resize(rows);
  Index* next = column.values<Index>().data();
  for (const std::size_t count : counts) {
    std::iota(next, next + count, first);
    next += count;
  }
  return column;
}

}  // namespace

Tables with_keys(const Tables& result, const std::vector<ResultSpec>& specs, const Table& event_keys,
                 std::optional<std::int64_t> rows_before) {
  Tables keyed;
  std::map<std::string, std::size_t> key_count;
  for (const ResultSpec& spec : specs) {
    const Table& source = result[spec.columns.name];
    const Nesting& nesting = spec.nesting;
    Table table{source.name, {}};
    if (nesting.parent.empty()) {
      table.columns = event_keys.columns;
    } else {
      const Table& parent = keyed[nesting.parent];
      const std::vector<std::size_t> counts = counts_of(parent[nesting.count_column]);
      for (std::size_t key = 0; key < key_count[nesting.parent]; ++key) {
        table.columns.push_back(repeated(parent.columns[key], counts, source.rows()));
      }
      if (!nesting.index_column.empty()) {
        table.columns.push_back(rows_before ? numbered(nesting.index_column, counts, source.rows(), *rows_before)
                                            : numbered(nesting.index_column, counts, source.rows(), 0));
      }
    }
    key_count[table.name] = table.columns.size() + (nesting.first_column_is_key ? 1 : 0);
    table.columns.insert(table.columns.end(), source.columns.begin(), source.columns.end());
    keyed.tables.push_back(std::move(table));
  }
  return keyed;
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
