#pragma once

// Working out from its first lines how a CSV file is laid out.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/schema.hpp"

namespace hitweave::io {

inline constexpr std::size_t kMostColumns = 4096;

struct Dialect {
  char separator = ',';            // a space stands for any run of blanks
  char decimal_mark = 0;           // 0 if the first lines do not tell
  std::vector<std::string> names;  // empty if there is no header
  std::size_t header_line = 0;     // among the given lines
  std::size_t first_data_line = 0;
  std::size_t n_fields = 0;
};

Dialect detect_dialect(const std::vector<std::string>& lines, const Schema& schema, std::string_view origin);

/// A line's fields, unquoted and trimmed, up to a comment. False if the line ends inside quotes.
bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields);

/// Comments, and rows without any value.
bool is_filler(std::string_view line);

/// A field as a number, with the given decimal mark or, if that is 0, with either.
std::optional<double> to_number(std::string field, char decimal_mark);

/// Like "1,000" or "12.000", which is a thousand times more or less depending on the writer.
bool may_be_grouped(std::string_view field);

}  // namespace hitweave::io
