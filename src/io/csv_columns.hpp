#pragma once

// What the fields of a CSV file say about its columns.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/columns.hpp"
#include "io/csv_dialect.hpp"

namespace hitweave::io {

bool marks_absence(std::string_view field);
std::optional<std::int64_t> to_integer(std::string_view field);

/// Whether a number is written like 1.23457E+11, without its last digits before the decimal point.
bool has_lost_digits(std::string_view number);

class FirstRows {
 public:
  FirstRows(const std::vector<std::string>& lines, const Dialect& dialect);

  /// A column is text if most of it is, int64 if float64 could not hold its fractions, and otherwise float64.
  [[nodiscard]] std::vector<FileColumn> columns() const;

  /// For a file without a header: throws if the values contradict the order that was assumed.
  void refuse_doubtful_positions(const std::vector<Binding>& bindings, std::string_view origin) const;

 private:
  [[nodiscard]] Type type_at(std::size_t field) const;
  [[nodiscard]] std::size_t changes_at(std::size_t field) const;

  const Dialect& dialect_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace hitweave::io
