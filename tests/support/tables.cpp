#include "support/tables.hpp"

#include <cmath>
#include <cstring>

namespace hitweave::test {

std::vector<double> numbers(const Column& column) {
  std::vector<double> values(column.size());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = column.number(row);
  return values;
}

testing::AssertionResult same_bits(const Tables& a, const Tables& b) {
  if (a.tables.size() != b.tables.size()) return testing::AssertionFailure() << "the tables differ";
  for (const Table& table : a.tables) {
    const Table& other = b[table.name];
    if (table.rows() != other.rows() || table.columns.size() != other.columns.size()) {
      return testing::AssertionFailure() << table.name << " has " << table.rows() << " rows against " << other.rows();
    }
    for (const Column& column : table.columns) {
      const Column& twin = other[column.name()];
      if (column.type() != twin.type()) return testing::AssertionFailure() << column.name() << " differs in type";
      const std::size_t width = size_of(column.type());
      for (std::size_t row = 0; row < column.size(); ++row) {
        const auto bytes = [&](const Column& own) { return static_cast<const char*>(own.data()) + row * width; };
        if (std::memcmp(bytes(column), bytes(twin), width) == 0) continue;
        return testing::AssertionFailure() << table.name << "." << column.name() << " in row " << row << ": "
                                           << column.number(row) << " against " << twin.number(row);
      }
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult all_finite(const Tables& tables) {
  for (const Table& table : tables.tables) {
    for (const Column& column : table.columns) {
      for (const double value : numbers(column)) {
        if (!std::isfinite(value)) return testing::AssertionFailure() << column.name() << " holds " << value;
      }
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace hitweave::test
