#include "core/keys.hpp"

#include <algorithm>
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

Column numbered(const std::string& name, const std::vector<std::size_t>& counts, std::size_t rows) {
  Column column(name, Type::int32);
  column.resize(rows);
  std::int32_t* next = column.values<std::int32_t>().data();
  for (const std::size_t count : counts) {
    std::iota(next, next + count, 0);
    next += count;
  }
  return column;
}

}  // namespace

Tables with_keys(const Tables& result, const std::vector<ResultSpec>& specs, const Table& event_keys) {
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
      if (!nesting.index_column.empty()) table.columns.push_back(numbered(nesting.index_column, counts, source.rows()));
    }
    key_count[table.name] = table.columns.size();
    table.columns.insert(table.columns.end(), source.columns.begin(), source.columns.end());
    keyed.tables.push_back(std::move(table));
  }
  return keyed;
}

}  // namespace hitweave
