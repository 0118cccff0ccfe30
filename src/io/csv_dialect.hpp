#pragma once

// Working out from its first lines how a CSV file is laid out.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/schema.hpp"
#include "io/csv_fields.hpp"

namespace hitweave::io {

inline constexpr std::size_t kMostColumns = 4096;

struct Dialect {
  char separator = ',';            // a space stands for any run of blanks
  char decimal_mark = 0;           // 0 if the first lines do not tell
  std::vector<std::string> names;  // empty if there is no header
  std::size_t header_line = 0;     // among the given lines
  std::size_t first_data_line = 0;
  std::size_t n_fields = 0;
  bool has_blanks_between_names = false;
};

/// The header is the first line that, split by one of the separators, names the needed columns. A comment, or words
/// between blanks, must also fit the row below. Where no line does, it is the first above the numbers that fits them.
Dialect detect_dialect(const std::vector<std::string>& lines, const Schema& schema, std::string_view origin);

}  // namespace hitweave::io
