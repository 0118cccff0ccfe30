#pragma once

// Reading the tables among the conditions, with errors that name the table and the row.

#include <cstdint>
#include <string>
#include <string_view>

#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// Null if the conditions have no such table.
const Table* table_in(const Conditions& conditions, std::string_view key);

/// The same setting without a default; see `Setting`.
Setting without_default(Setting setting, std::vector<std::string> replaces = {});

/// Whether the user or the input has given it: as a value, as the name of a file, or as a table.
bool is_stated(const Conditions& conditions, std::string_view key);

class Row {
 public:
  Row(const Table& table, std::size_t index) : table_(&table), index_(index) {}

  /// Finite, or an error.
  [[nodiscard]] double number(std::string_view column) const;
  [[nodiscard]] double number_or(std::string_view column, double fallback) const;
  [[nodiscard]] int integer(std::string_view column, int lowest, int highest) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  const Table* table_;
  std::size_t index_;
};

}  // namespace hitweave
