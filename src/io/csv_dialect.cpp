#include "io/csv_dialect.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "core/text.hpp"
#include "io/columns.hpp"

namespace hitweave::io {
namespace {

/// The comma is tried late, because with the separators before it a comma may be a decimal mark.
constexpr std::array kSeparators{';', '\t', '|', ',', ' '};

std::vector<std::string> fields_of(std::string_view line, char separator) {
  std::vector<std::string> fields = split_fields(line, separator);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::string_view uncommented(std::string_view line) {
  line = trimmed(line);
  return line.substr(std::min(line.find_first_not_of("# "), line.size()));
}

std::size_t numbers_in(const std::vector<std::string>& fields) {
  return std::count_if(fields.begin(), fields.end(),
                       [](const std::string& field) { return to_number(field, 0).has_value(); });
}

/// The separator that finds most numbers in a line.
char separator_of_data(std::string_view line) {
  return *std::max_element(kSeparators.begin(), kSeparators.end(), [&](char a, char b) {
    return numbers_in(fields_of(line, a)) < numbers_in(fields_of(line, b));
  });
}

/// Of the first row from `line` on; the end if there is none.
std::size_t next_row(const std::vector<std::string>& lines, std::size_t line) {
  while (line < lines.size() && is_filler(lines[line])) ++line;
  return line;
}

/// `line` as a header. Its rows may have another separator, as numpy.savetxt writes a header as it is given.
Dialect under_header(const std::vector<std::string>& lines, std::size_t line, char separator) {
  Dialect dialect{separator, 0, fields_of(uncommented(lines[line]), separator), line, line + 1};
  if (const std::size_t row = next_row(lines, line + 1); row < lines.size()) {
    if (dialect.names.size() > 1 && split_fields(lines[row], separator).size() == 1)
      dialect.separator = separator_of_data(lines[row]);
    // If blanks separate the fields, the unnamed index column of pandas or R does not show in the header.
    if (dialect.separator == ' ' && fields_of(lines[row], ' ').size() == dialect.names.size() + 1)
      dialect.names.insert(dialect.names.begin(), "");
  }
  dialect.n_fields = dialect.names.size();
  dialect.has_blanks_between_names = separator == ' ';
  return dialect;
}

/// A title or a sentence may happen to name the columns, but not as many as a row has values.
bool fits_row(const std::vector<std::string>& lines, std::size_t row, const Dialect& dialect) {
  if (row == lines.size()) return true;
  const std::vector<std::string> fields = fields_of(lines[row], dialect.separator);
  return numbers_in(fields) > 0 && fields.size() <= dialect.n_fields &&
         split_fields(lines[row], dialect.separator).size() >= dialect.n_fields;
}

bool is_mostly_numbers(const std::string& line) {
  const std::vector<std::string> fields = fields_of(line, separator_of_data(line));
  return !is_filler(line) && !fields.empty() && 2 * numbers_in(fields) >= fields.size();
}

template <class Test>
std::optional<Dialect> first_header(const std::vector<std::string>& lines, std::size_t end, Test is_header) {
  for (std::size_t line = 0; line < end; ++line) {
    for (const char separator : kSeparators) {
      const Dialect dialect = under_header(lines, line, separator);
      const bool is_split = dialect.n_fields > 1 || separator == ',';
      if (is_split && dialect.n_fields > 0 && is_header(dialect)) return dialect;
    }
  }
  return std::nullopt;
}

std::optional<Dialect> find_header(const std::vector<std::string>& lines, const Schema& schema,
                                   std::string_view origin) {
  const std::size_t numbers = std::ranges::find_if(lines, is_mostly_numbers) - lines.begin();
  const auto is_comment = [&](const Dialect& own) { return is_filler(lines[own.header_line]); };
  const auto names_needed = [&](const Dialect& own) {
    if (own.n_fields > kMostColumns) return false;
    const std::vector<Binding> bindings = bind_columns(own.names, schema, origin);
    const bool may_be_prose = is_comment(own) || own.has_blanks_between_names;
    return !bindings.empty() && missing_column(bindings, schema).empty() &&
           (!may_be_prose || fits_row(lines, next_row(lines, own.first_data_line), own));
  };
  std::optional<Dialect> found = first_header(lines, schema.empty() ? 0 : lines.size(), names_needed);

  // A table that is copied whole needs no columns, and the message about a missing one lists those that there are.
  const auto fits = [&](const Dialect& own) { return fits_row(lines, numbers, own); };
  if (!found) found = first_header(lines, numbers, [&](const Dialect& own) { return !is_comment(own) && fits(own); });
  if (!found) found = first_header(lines, numbers, [&](const Dialect& own) { return own.n_fields > 1 && fits(own); });
  if (!found) found = first_header(lines, numbers, std::not_fn(is_comment));
  return found;
}

char decimal_mark_of(const std::vector<std::string>& lines, const Dialect& dialect) {
  char unsure = 0;
  for (std::size_t line = dialect.first_data_line; line < lines.size(); ++line) {
    for (const std::string& field : fields_of(lines[line], dialect.separator)) {
      const std::size_t mark = field.find_first_of(".,");
      if (mark == std::string::npos || !to_number(field, 0)) continue;
      if (!may_be_grouped(field)) return field[mark];
      unsure = field[mark];
    }
  }
  return dialect.separator == ',' && unsure != ',' ? '.' : 0;
}

}  // namespace

Dialect detect_dialect(const std::vector<std::string>& lines, const Schema& schema, std::string_view origin) {
  Dialect dialect = find_header(lines, schema, origin).value_or(Dialect());
  if (const std::size_t row = next_row(lines, 0); dialect.names.empty() && row < lines.size()) {
    dialect.separator = separator_of_data(lines[row]);
    dialect.n_fields = fields_of(lines[row], dialect.separator).size();
  }
  dialect.decimal_mark = decimal_mark_of(lines, dialect);
  return dialect;
}

}  // namespace hitweave::io
