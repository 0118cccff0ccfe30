#include "io/csv_dialect.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "io/columns.hpp"

namespace hitweave::io {
namespace {

/// Commas come after the separators that allow decimal commas.
constexpr std::array kSeparators{';', '\t', '|', ',', ' '};

std::vector<std::string> fields_of(std::string_view line, char separator) {
  std::vector<std::string> fields;
  split_fields(line, separator, fields);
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

bool looks_like_data(std::string_view line) {
  if (is_filler(line)) return false;
  const std::vector<std::string> fields = fields_of(line, separator_of_data(line));
  return 2 * numbers_in(fields) >= fields.size() && numbers_in(fields) > 0;
}

struct Header {
  std::size_t line = 0;
  char separator = ',';
  std::vector<std::string> names;
};

/// A line with all needed columns, and at least one. Of several, a plain one goes before those in comments.
std::optional<Header> header_for(const std::vector<std::string>& lines, const Schema& schema, std::string_view origin) {
  std::optional<Header> commented;
  for (std::size_t line = 0; line < lines.size() && !schema.empty(); ++line) {
    if (commented && looks_like_data(lines[line])) break;
    for (const char separator : kSeparators) {
      const Header header{line, separator, fields_of(uncommented(lines[line]), separator)};
      if (header.names.size() > kMostColumns) continue;
      const std::vector<Binding> bindings = bind_columns(header.names, schema, origin);
      if (bindings.empty() || !missing_column(bindings, schema).empty()) continue;
      const auto next = std::find_if_not(lines.begin() + static_cast<std::ptrdiff_t>(line) + 1, lines.end(), is_filler);
      // A sentence may happen to name the columns, but it does not fit the rows below it.
      const bool is_sentence = separator == ' ' && next != lines.end() &&
                               fields_of(*next, separator_of_data(*next)).size() < header.names.size();
      if (is_sentence) continue;
      if (!is_filler(lines[line])) return header;
      commented = header;
      break;
    }
  }
  return commented;
}

/// The line above the first numbers, if it has as many fields or is not a comment.
std::optional<Header> header_above_data(const std::vector<std::string>& lines) {
  const auto data = std::find_if(lines.begin(), lines.end(), looks_like_data);
  const std::size_t width = data == lines.end() ? 0 : fields_of(*data, separator_of_data(*data)).size();
  const auto widest = [&](std::size_t line) {
    const std::string_view text = uncommented(lines[line]);
    const char separator = *std::max_element(kSeparators.begin(), kSeparators.end() - 1, [&](char a, char b) {
      return fields_of(text, a).size() < fields_of(text, b).size();
    });
    const bool blanks = fields_of(text, separator).size() < 2 && width != 1;
    return Header{line, blanks ? ' ' : separator, fields_of(text, blanks ? ' ' : separator)};
  };
  std::optional<Header> first_plain;
  std::optional<Header> fitting;
  for (std::size_t line = 0; line < static_cast<std::size_t>(data - lines.begin()); ++line) {
    const Header header = widest(line);
    if (!first_plain && !is_filler(lines[line])) first_plain = header;
    const bool replaces = !fitting || is_filler(lines[fitting->line]);
    if (header.names.size() == width && replaces && (width > 1 || !is_filler(lines[line]))) fitting = header;
  }
  return fitting ? fitting : first_plain;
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

bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields) {
  const auto separates = [&](char letter) { return letter == separator || (separator == ' ' && letter == '\t'); };
  fields.clear();
  std::string field;
  bool in_quotes = false;
  bool had_quotes = false;
  const auto finish = [&] {
    if (separator != ' ' || had_quotes || !field.empty()) fields.emplace_back(had_quotes ? field : trimmed(field));
    field.clear();
    had_quotes = false;
  };
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (in_quotes) {
      const bool doubled = letter == '"' && i + 1 < line.size() && line[i + 1] == '"';
      in_quotes = letter != '"' || doubled;
      if (in_quotes) field += letter;
      i += doubled ? 1 : 0;
    } else if (letter == '"' && trimmed(field).empty()) {
      field.clear();
      in_quotes = had_quotes = true;
    } else if (separates(letter)) {
      finish();
    } else if (letter == '#' && i > 0 && (line[i - 1] == ' ' || line[i - 1] == '\t') &&
               (separator == ' ' || hitweave::to_number(trimmed(field)))) {
      break;
    } else if (!had_quotes || letter != ' ') {
      field += letter;
    }
  }
  finish();
  return !in_quotes;
}

bool is_filler(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t\r\x1A");
  for (const std::string_view error_cell : {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error_cell)) return false;
  }
  return first == std::string_view::npos || line[first] == '#' ||
         line.find_first_not_of(" \t,;|\"") == std::string_view::npos;
}

std::optional<double> to_number(std::string field, char decimal_mark) {
  for (const auto& [typeset, plain] :
       {std::pair<std::string_view, std::string_view>{"\xE2\x88\x92", "-"}, {"\xC2\xA0", " "}}) {
    for (auto at = field.find(typeset); at != std::string::npos; at = field.find(typeset))
      field.replace(at, typeset.size(), plain);
  }
  if (decimal_mark == ',' && may_be_grouped(trimmed(field)) && field.find('.') != std::string::npos)
    return std::nullopt;
  if (decimal_mark != '.') std::replace(field.begin(), field.end(), ',', '.');
  return hitweave::to_number(trimmed(field));
}

bool may_be_grouped(std::string_view field) {
  if (field.starts_with('-')) field.remove_prefix(1);
  const std::size_t mark = field.find_first_not_of("0123456789");
  return mark >= 1 && mark <= 3 && field.size() == mark + 4 && field[0] != '0' &&
         (field[mark] == '.' || field[mark] == ',') &&
         field.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
}

Dialect detect_dialect(const std::vector<std::string>& lines, const Schema& schema, std::string_view origin) {
  std::optional<Header> header = header_for(lines, schema, origin);
  if (!header) header = header_above_data(lines);
  Dialect dialect;
  if (header) dialect = {header->separator, 0, header->names, header->line, header->line + 1, header->names.size()};

  const auto data =
      std::find_if_not(lines.begin() + static_cast<std::ptrdiff_t>(dialect.first_data_line), lines.end(), is_filler);
  if (data == lines.end()) return dialect;
  // numpy.savetxt writes its header as given, whatever separates the numbers.
  std::vector<std::string> fields;
  split_fields(*data, dialect.separator, fields);
  if (!header || (dialect.n_fields > 1 && fields.size() == 1)) dialect.separator = separator_of_data(*data);
  const std::size_t width = fields_of(*data, dialect.separator).size();
  if (!header) dialect.n_fields = width;
  // Between blanks, the unnamed index column of pandas or R leaves no trace in the header.
  if (header && dialect.separator == ' ' && width == dialect.n_fields + 1) {
    dialect.names.insert(dialect.names.begin(), "");
    ++dialect.n_fields;
  }
  dialect.decimal_mark = decimal_mark_of(lines, dialect);
  return dialect;
}

}  // namespace hitweave::io
