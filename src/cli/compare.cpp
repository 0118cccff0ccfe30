#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "cli/commands.hpp"
#include "core/text.hpp"
#include "core/visit.hpp"

namespace hitweave::cli {
namespace {

std::string cell_text(const Column& column, std::size_t row) {
  return visit_values(column, [&]<class T>(std::span<const T> values) {
    if constexpr (std::is_arithmetic_v<T>) {
      return fmt::format("{}", +values[row]);
    } else {
      return shown(values[row]);
    }
  });
}

/// Floats must have the same bits, but for NaNs. Across types, the numbers must be written alike.
std::size_t first_difference(const Column& a, const Column& b, std::size_t rows) {
  std::size_t row = 0;
  if (a.type() != b.type()) {
    while (row < rows && cell_text(a, row) == cell_text(b, row)) ++row;
    return row;
  }
  return visit_values(a, [&]<class T>(std::span<const T> left) {
    const std::span<const T> right = b.values<T>();
    const auto same = [](const T& x, const T& y) {
      if constexpr (std::is_floating_point_v<T>) {
        return (x == y && std::signbit(x) == std::signbit(y)) || (std::isnan(x) && std::isnan(y));
      } else {
        return x == y;
      }
    };
    while (row < rows && same(left[row], right[row])) ++row;
    return row;
  });
}

std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  for (const Column& column : table.columns) names.push_back(column.name());
  std::sort(names.begin(), names.end());
  return names;
}

std::string keys_of(const Table& table, std::size_t row) {
  std::string keys;
  for (const char* name : {"event", "track"}) {
    if (const Column* key = table.find(name))
      keys += fmt::format("{}{} {}", keys.empty() ? " (" : ", ", name, cell_text(*key, row));
  }
  return keys.empty() ? keys : keys + ")";
}

std::optional<std::string> compare_tables(io::TableReader& first, io::TableReader& second) {
  Table a = first.shape();
  Table b = second.shape();
  if (column_names(a) != column_names(b)) {
    return fmt::format("the columns differ: {} against {}", listed(column_names(a)), listed(column_names(b)));
  }
  constexpr std::size_t kPieceRows = 1 << 14;
  for (std::size_t passed = 0;; passed += kPieceRows) {
    const std::size_t rows_a = first.read(a, kPieceRows);
    const std::size_t rows_b = second.read(b, kPieceRows);
    std::size_t row = std::min(rows_a, rows_b);
    const Column* differing = nullptr;
    for (const Column& column : a.columns) {
      const std::size_t own = first_difference(column, b[column.name()], row);
      if (own < row) differing = &column;
      row = own;
    }
    if (differing != nullptr) {
      return fmt::format("row {}{}, column {}: {} against {}", passed + row, keys_of(a, row), differing->name(),
                         cell_text(*differing, row), cell_text(b[differing->name()], row));
    }
    if (rows_a != rows_b)
      return fmt::format("the {} ends after {} rows and the other goes on", rows_a < rows_b ? "first" : "second",
                         passed + row);
    if (rows_a == 0) return std::nullopt;
  }
}

}  // namespace

int compare(const Arguments& arguments) {
  const std::vector<std::string>& paths = arguments.inputs;
  const std::vector<std::string> first = io::list_tables(paths[0]);
  const std::vector<std::string> second = io::list_tables(paths[1]);
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    const auto a = io::open_table(paths[0], first[i], {});
    const auto b = io::open_table(paths[1], second[i], {});
    // Two single files may have any names.
    if (first != second && first.size() + second.size() > 2) break;
    if (const auto difference = compare_tables(*a, *b)) {
      fmt::print("table {}: {}\n", first[i], *difference);
      return 1;
    }
    if (i + 1 < first.size()) continue;
    fmt::print("identical: {}\n", listed(first));
    return 0;
  }
  fmt::print("the tables differ: {} against {}\n", listed(first), listed(second));
  return 1;
}

}  // namespace hitweave::cli
